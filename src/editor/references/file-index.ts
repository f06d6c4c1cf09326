import { setTimeout } from 'node:timers/promises';
import type { ToolHost } from '../../tools/host.ts';
import { ripgrep, rootsOf, scopeOf } from '../../tools/search/ripgrep.ts';

const mostFiles = 500_000;
/** How long a key press waits for a new listing, before it is answered from an older or an unfinished one. */
const patienceMs = 20;
const keptMs = 60_000;

let index: NameIndex | undefined;
let listing: { next: NameIndex; done: Promise<void> } | undefined;
let freshUntil = 0;
let forget: NodeJS.Timeout | undefined;

/** The workspace's files and folders. A small one is listed anew at nearly every key press, a large one seldom. */
export async function fileIndex(
  host: ToolHost,
  wait: boolean,
): Promise<{ index: NameIndex; partial: boolean }> {
  clearTimeout(forget);
  forget = globalThis.setTimeout(() => (index = undefined), keptMs).unref();
  if (index && performance.now() < freshUntil) return { index, partial: false };
  if (!listing) {
    const next = new NameIndex();
    listing = { next, done: list(host, next).finally(() => (listing = undefined)) };
  }
  const { next, done } = listing;
  await (wait ? done : Promise.race([done, setTimeout(patienceMs)]));
  return { index: index ?? next, partial: index !== next };
}

async function list(host: ToolHost, next: NameIndex): Promise<void> {
  const started = performance.now();
  for (const root of host.checkout.folders().length > 0 ? rootsOf(host.checkout, undefined) : []) {
    const { cwd, target, nameOf } = scopeOf(root);
    const onLine = (path: string) => next.add(nameOf(path)) < mostFiles;
    await ripgrep(host.editor, {
      args: ['--files', target],
      cwd,
      onLine,
      signal: AbortSignal.timeout(60_000),
    });
  }
  const now = performance.now();
  freshUntil = now + 10 * (now - started);
  index = next;
}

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
