/** File names, and their folders' with a final slash, to be searched at each key press. */
export class NameIndex {
  readonly #names: string[] = [];
  readonly #lowerNames: string[] = [];
  readonly #folders = new Set<string>();

  /** Returns how many names there are now. */
  add(file: string): number {
    this.#push(file);
    for (let end = file.lastIndexOf('/'); end > 0; end = file.lastIndexOf('/', end - 1)) {
      const folder = file.slice(0, end + 1);
      if (this.#folders.has(folder)) break;
      this.#folders.add(folder);
      this.#push(folder);
    }
    return this.#names.length;
  }

  /** The best matches first, and of equal ones the shortest. */
  find(query: string, count: number): string[] {
    const wanted = query.toLowerCase().replaceAll('\\', '/').replace(/^\.\//, '');
    const best: { name: string; score: number }[] = [];
    this.#lowerNames.forEach((lowerName, index) => {
      const score = tierOf(lowerName, wanted) * 10_000 + lowerName.length;
      if (score >= (best[count - 1]?.score ?? Infinity)) return;
      best.splice(best.findLastIndex((other) => other.score <= score) + 1, 0, {
        name: this.#names[index]!,
        score,
      });
      best.length = Math.min(best.length, count);
    });
    return best.map(({ name }) => name);
  }

  #push(name: string): void {
    this.#names.push(name);
    this.#lowerNames.push(name.toLowerCase());
  }
}

/** The last part starts with it, or holds it; the path holds it, or holds its letters in order. */
function tierOf(name: string, wanted: string): number {
  if (name.includes(wanted)) {
    const lastPart = name.lastIndexOf('/', name.length - 2) + 1;
    if (name.startsWith(wanted, lastPart)) return 0;
    return name.includes(wanted, lastPart) ? 1 : 2;
  }
  let from = 0;
  for (const letter of wanted) {
    from = name.indexOf(letter, from) + 1;
    if (from === 0) return Infinity;
  }
  return 3;
}
