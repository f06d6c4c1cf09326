import { rmSync } from 'node:fs';
import type { Blobs } from '../../log/blobs.ts';
import type { ChangedFile } from '../../protocol/transcript.ts';
import type { ToolHost } from '../host.ts';
import { type Hunk, lineHunks } from './diff.ts';
import { decodeText, endingOf, splitLines, toLf, withEndings } from './encoding.ts';
import { openTextFile, type TextFile } from './text-file.ts';

/** Takes a turn's edits out of a file. False if later changes overlap them; nothing is then written. */
export async function undoFile(host: ToolHost, changed: ChangedFile, blobs: Blobs): Promise<boolean> {
  const place = host.checkout.locate(changed.path);
  const stored = (blob: string) => decodeText(blobs.get(blob), host.editor.encoding(place.real));
  let file: TextFile;
  try {
    file = openTextFile(host.editor, place);
  } catch {
    // It has since become something that no file tool wrote, such as a folder.
    return false;
  }

  let text = file.text;
  for (const { before, after } of changed.edits.toReversed()) {
    if (after === undefined) {
      // Something else has taken the deleted file's name.
      if (text !== undefined) return false;
      text = before && stored(before);
    } else if (text === undefined) {
      return file.text === undefined ? changed.edits[0]?.before === undefined : false;
    } else if (before === undefined) {
      if (file.unsaved || toLf(text) !== toLf(stored(after))) return false;
      text = undefined;
    } else {
      text = reverse(stored(before), stored(after), text);
      if (text === undefined) return false;
    }
  }
  if (text === undefined) rmSync(place.real, { force: true });
  else if (text !== file.text) await file.write(text);
  return true;
}

/** `current` without the step from `before` to `after`. Undefined if a later change overlaps that step. */
function reverse(before: string, after: string, current: string): string | undefined {
  if (current === after) return before;
  const later = lineHunks(after, current);
  // An editor may have converted the line endings since, which is no conflict.
  const ending = endingOf(current);
  const converted = ending !== endingOf(after);
  const original = splitLines(converted ? withEndings(before, ending) : before);
  const lines = splitLines(current);

  const pieces: string[][] = [];
  let copied = 0;
  let originalShift = 0;
  for (const hunk of lineHunks(after, before)) {
    const originalStart = hunk.start + originalShift;
    originalShift += growth(hunk);
    const clash = later.find((other) => overlap(hunk, other));
    if (clash && same(hunk, clash)) continue;
    if (clash) return undefined;
    const shift = later.reduce((sum, other) => (other.end <= hunk.start ? sum + growth(other) : sum), 0);
    pieces.push(lines.slice(copied, hunk.start + shift));
    pieces.push(original.slice(originalStart, originalStart + hunk.lines.length));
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
