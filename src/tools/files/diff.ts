import { diffArrays } from 'diff';
import { lineAt, splitLines, toLf } from './encoding.ts';
import { sharedEnds } from './replace.ts';

/** Lines `start` up to `end` of the old text give way to `lines`. */
export interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

const contextLines = 3;

/** The kind of line ending is no difference, and hunks have LF. */
export function lineHunks(oldText: string, newText: string): Hunk[] {
  const { skipped, before, after } = aroundChanges(oldText, newText);
  return hunksOf(before, after).map(({ start, end, lines }) => ({
    start: start + skipped,
    end: end + skipped,
    lines,
  }));
}

/** The lines that differ, with their context. Splitting all of a large file would be most of an edit's time. */
function aroundChanges(oldText: string, newText: string) {
  const [before, after] = [toLf(oldText), toLf(newText)];
  const { head, tail } = sharedEnds(before, after);
  let [start, end] = [head + 1, before.length - tail];
  for (let line = 0; line <= contextLines; line++) {
    start = start > 1 ? before.lastIndexOf('\n', start - 2) + 1 : 0;
    end = before.indexOf('\n', end) + 1 || before.length;
  }
  return {
    skipped: lineAt(before, start) - 1,
    before: splitLines(before.slice(start, end)),
    after: splitLines(after.slice(start, end + after.length - before.length)),
  };
}

function hunksOf(before: string[], after: string[]): Hunk[] {
  const { head, tail } = sharedEnds(before, after);
  const [from, to] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const parts = diffArrays(from, to, { timeout: 200 });
  // One hunk for all that differs is still exact, only longer.
  if (!parts) return [{ start: head, end: head + from.length, lines: to }];
  const hunks: Hunk[] = [];
  let line = head;
  for (const { added, removed, value } of parts) {
    const start = line;
    if (!added) line += value.length;
    if (!added && !removed) continue;
    const last = hunks.at(-1);
    if (last?.end === start) Object.assign(last, { end: line }, added && { lines: value });
    else hunks.push({ start, end: line, lines: added ? value : [] });
  }
  return hunks;
}

export interface Diff {
  /** Unified diff hunks. */
  text: string;
  added: number;
  removed: number;
  /** The first line that differs, from 1. */
  line: number;
}

export function diffTexts(oldText: string, newText: string): Diff {
  const { skipped, before: old, after } = aroundChanges(oldText, newText);
  const hunks = hunksOf(old, after);
  const range = (from: number, to: number) => `${skipped + (to > from ? from + 1 : from)},${to - from}`;
  const diff = { text: '', added: 0, removed: 0, line: hunks[0] ? skipped + hunks[0].start + 1 : 1 };
  let block: { from: number; to: number; shift: number; body: string } | undefined;
  for (const [index, { start, end, lines }] of hunks.entries()) {
    const from = Math.max(0, start - contextLines);
    block ??= { from, to: from, shift: diff.added - diff.removed, body: '' };
    block.body +=
      marked(' ', old.slice(block.to, start)) + marked('-', old.slice(start, end)) + marked('+', lines);
    block.to = end;
    diff.added += lines.length;
    diff.removed += end - start;
    if ((hunks[index + 1]?.start ?? Infinity) - end <= 2 * contextLines) continue;
    const to = Math.min(old.length, end + contextLines);
    const header = `@@ -${range(block.from, to)} +${range(block.from + block.shift, to + diff.added - diff.removed)} @@`;
    diff.text += `${header}\n${block.body}${marked(' ', old.slice(end, to))}`;
    block = undefined;
  }
  return { ...diff, text: diff.text.slice(0, -1) };
}

function marked(mark: string, lines: string[]): string {
  return lines
    .map((line) => mark + (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`))
    .join('');
}
