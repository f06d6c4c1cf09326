import { endingOf, lineAt, toLf, withEndings } from './encoding.ts';

/** Line endings match whatever their kind, and all that `oldText` and `newText` share keeps its own. */
export function replaceText(
  text: string,
  oldText: string,
  newText: string,
  all: boolean,
  checkLength?: (length: number) => void,
): string {
  const [lfText, from, to] = [toLf(text), toLf(oldText), toLf(newText)];
  const starts = findMatches(lfText, from, all);
  const { head, tail } = sharedEnds(from, to);
  const inserted = to.slice(head, to.length - tail);
  checkLength?.(lfText.length + starts.length * (to.length - from.length));
  const offsetOf = offsetMapper(text);
  const endingAfter = endingFinder(text);
  let result = '';
  let copied = 0;
  for (const match of starts) {
    const start = offsetOf(match + head);
    result += text.slice(copied, start) + withEndings(inserted, endingAfter(start));
    copied = offsetOf(match + from.length - tail);
  }
  return result + text.slice(copied);
}

/** How many characters two texts share at their start, and then at their end. */
export function sharedEnds(a: string, b: string): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  const fromEnd = (of: string, from: number, to: number) => of.slice(of.length - to, of.length - from);
  const head = sharedLength(most, (from, to) => a.slice(from, to) === b.slice(from, to));
  const tail = sharedLength(most - head, (from, to) => fromEnd(a, from, to) === fromEnd(b, from, to));
  return { head, tail };
}

/** Compares ever shorter pieces, which on a large file is many times quicker than character by character. */
function sharedLength(most: number, isShared: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let step = 4096; step >= 1; step /= 2) {
    while (length + step <= most && isShared(length, length + step)) length += step;
  }
  return length;
}

function findMatches(text: string, wanted: string, all: boolean): number[] {
  if (wanted === '')
    throw new Error(
      'oldText is empty, so nothing was changed. To add text, read the file, then give a line of it as oldText, and that line with your text as newText. Only an empty file needs write_file.',
    );
  const starts: number[] = [];
  // One match that overlaps another is ambiguous too.
  const step = all ? wanted.length : 1;
  for (
    let at = text.indexOf(wanted);
    at >= 0 && (all || starts.length < 10);
    at = text.indexOf(wanted, at + step)
  )
    starts.push(at);
  if (starts.length === 0)
    throw new Error(`oldText was not found, so nothing was changed. ${hint(text, wanted)}`);
  if (all || starts.length === 1) return starts;
  throw new Error(
    `oldText matches more than once (lines ${starts.map((at) => lineAt(text, at)).join(', ')}), so nothing ` +
      'was changed. Add lines around it to make it unique, or set replaceAll.',
  );
}

const shownLength = 2000;

/** Shows the place where most lines match but for spacing, quotes and the form of accents. */
function hint(text: string, wanted: string): string {
  const loose = (line: string) => line.normalize('NFKC').replace(/[\s\u200B'"‘’“”]/g, '');
  const sought = wanted.split('\n').slice(0, 20).map(loose);
  const lines = text.split('\n');
  const candidates = lines.map(loose);
  let best = { start: 0, score: 0 };
  for (let start = 0; start < lines.length; start++) {
    let score = 0;
    for (const [index, line] of sought.entries())
      if (candidates[start + index]?.includes(line)) score += line.length;
    if (score > best.score) best = { start, score };
  }
  if (best.score < 4 && text.length <= shownLength)
    return `The whole file is:\n${text}\n[Your edit has not been made. Call edit_file again, with oldText copied from this text.]`;
  if (best.score < 4) return 'Read the file again and copy the text exactly.';
  const closest = lines.slice(best.start, best.start + sought.length).join('\n');
  return `The closest text starts at line ${best.start + 1}:\n${closest.slice(0, shownLength).toWellFormed()}`;
}

/** Turns rising offsets in `toLf(text)` into offsets in `text`. */
function offsetMapper(text: string): (offset: number) => number {
  let skipped = 0;
  let next = text.indexOf('\r\n');
  return (offset) => {
    for (; next >= 0 && next < offset + skipped; next = text.indexOf('\r\n', next + 2)) skipped++;
    return offset + skipped;
  };
}

/** Gives the ending of the line at each of rising offsets. */
function endingFinder(text: string): (offset: number) => string {
  const endings = /\r\n|\r|\n/g;
  const usual = endingOf(text);
  let next = endings.exec(text);
  return (offset) => {
    endings.lastIndex = offset;
    if (next && next.index < offset) next = endings.exec(text);
    return next?.[0] ?? usual;
  };
}
