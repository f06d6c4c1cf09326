import { formatPatch, OMIT_HEADERS, structuredPatch, type StructuredPatchHunk } from 'diff';
import { lineAt, splitLines, toLf } from './encoding.ts';
import { sharedEnds } from './replace.ts';

/** Lines `start` up to `end` of the old text give way to `lines`. */
export interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** The kind of line ending is no difference, and hunks have LF. */
export function lineHunks(oldText: string, newText: string): Hunk[] {
  return hunksOf(oldText, newText, 0).map(({ oldStart, oldLines, lines }) => ({
    start: oldStart - 1,
    end: oldStart - 1 + oldLines,
    // A line that starts with `\` says that the one before it has no ending.
    lines: lines.flatMap((line, at) =>
      line[0] === '+' ? line.slice(1) + (lines[at + 1]?.[0] === '\\' ? '' : '\n') : [],
    ),
  }));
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
  const hunks = hunksOf(oldText, newText, 3);
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const count = (mark: string) => lines.filter((line) => line[0] === mark).length;
  const line = hunks[0] ? hunks[0].oldStart + lines.findIndex((each) => each[0] !== ' ') : 1;
  const patch = { oldFileName: '', newFileName: '', oldHeader: '', newHeader: '', hunks };
  return {
    text: formatPatch(patch, OMIT_HEADERS).slice(0, -1),
    added: count('+'),
    removed: count('-'),
    line,
  };
}

function hunksOf(oldText: string, newText: string, context: number): StructuredPatchHunk[] {
  // Only the part that differs is compared. Splitting all of a large file would be most of an edit's time.
  const [before, after] = [toLf(oldText), toLf(newText)];
  const { head, tail } = sharedEnds(before, after);
  let [start, end] = [head + 1, before.length - tail];
  for (let line = 0; line <= context; line++) {
    start = start > 1 ? before.lastIndexOf('\n', start - 2) + 1 : 0;
    end = before.indexOf('\n', end) + 1 || before.length;
  }
  const [from, to] = [before.slice(start, end), after.slice(start, end + after.length - before.length)];
  const hunks = structuredPatch('', '', from, to, '', '', { context, timeout: 200 })?.hunks;
  const skipped = lineAt(before, start) - 1;
  return (hunks ?? [oneHunk(from, to)]).map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skipped,
    newStart: hunk.newStart + skipped,
  }));
}

/** For texts too unlike to compare in time. It is still exact, only longer. */
function oneHunk(from: string, to: string): StructuredPatchHunk {
  const [removed, added] = [splitLines(from), splitLines(to)];
  const marked = (mark: string) => (line: string) =>
    line.endsWith('\n') ? mark + line.slice(0, -1) : [mark + line, '\\ No newline at end of file'];
  const lines = [...removed.flatMap(marked('-')), ...added.flatMap(marked('+'))];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
}
