import { diffWordsWithSpace } from 'diff';
import { type Hunk, lineHunks } from './diff.ts';
import { endingOf, splitLines, toLf, withEndings } from './encoding.ts';
import { sharedEnds } from './replace.ts';

/** `current` with the step from `base` to `wanted` made in it too. Undefined if its own changes overlap that step. */
export function mergeLines(base: string, wanted: string, current: string): string | undefined {
  if (current === base) return wanted;
  const later = lineHunks(base, current);
  // An editor may have converted the line endings since, which is no conflict.
  const ending = endingOf(current);
  const converted = ending !== endingOf(base);
  const source = splitLines(converted ? withEndings(wanted, ending) : wanted);
  const lines = splitLines(current);

  const pieces: string[][] = [];
  let copied = 0;
  let sourceShift = 0;
  for (const hunk of lineHunks(base, wanted)) {
    const sourceStart = hunk.start + sourceShift;
    sourceShift += growth(hunk);
    const clash = later.find((other) => overlap(hunk, other));
    if (clash && same(hunk, clash)) continue;
    if (clash) return undefined;
    const shift = later.reduce((sum, other) => (other.end <= hunk.start ? sum + growth(other) : sum), 0);
    pieces.push(lines.slice(copied, hunk.start + shift));
    pieces.push(source.slice(sourceStart, sourceStart + hunk.lines.length));
    copied = hunk.end + shift;
  }
  const merged = [...pieces.flat(), ...lines.slice(copied)];
  // What was once the last line may have no ending.
  return merged
    .map((line, index) => (index < merged.length - 1 && !/[\r\n]$/.test(line) ? line + ending : line))
    .join('');
}

function growth({ start, end, lines }: Hunk): number {
  return lines.length - (end - start);
}

/** Two insertions at one place overlap too, since their order is unknown. */
function overlap(a: Hunk, b: Hunk): boolean {
  return (a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end);
}

function same(a: Hunk, b: Hunk): boolean {
  return a.start === b.start && a.end === b.end && a.lines.join('') === b.lines.join('');
}

/** As `mergeLines`, but a few typed characters may also share a line with the step. */
export function mergeTyping(base: string, wanted: string, current: string): string | undefined {
  const byLines = mergeLines(base, wanted, current);
  if (byLines !== undefined) return byLines;
  const [from, to, typed] = [toLf(base), toLf(wanted), toLf(current)];
  const { head, tail } = sharedEnds(from, typed);
  const [start, end] = [head, from.length - tail];
  let [at, shift] = [0, 0];
  // The typing must lie within words that the step leaves alone.
  for (const { value, added, removed } of diffWordsWithSpace(from, to, { timeout: 200 }) ?? []) {
    if (!added && !removed && at <= start && end <= at + value.length) {
      const merged =
        to.slice(0, start + shift) + typed.slice(head, typed.length - tail) + to.slice(end + shift);
      return withEndings(merged, endingOf(current));
    }
    if (!added) at += value.length;
    if (added || removed) shift += added ? value.length : -value.length;
  }
  return undefined;
}
