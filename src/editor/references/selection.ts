import * as vscode from 'vscode';
import type { Reference } from '../../protocol/operations.ts';

export type FrozenText = Extract<Reference, { kind: 'text' }>;

/** Such as `src/cart.js:3-5`. */
export function nameLines(uri: vscode.Uri, { start, end }: vscode.Range): string {
  // A selection of whole lines ends at the start of the next.
  const last = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  const lines = last === start.line + 1 ? `${last}` : `${start.line + 1}-${last}`;
  return `${vscode.workspace.asRelativePath(uri)}:${lines}`;
}

/** What is selected in the active editor now, if anything. Several selections are joined. */
export function freezeSelection(): FrozenText | undefined {
  const editor = vscode.window.activeTextEditor;
  const ranges = editor?.selections
    .filter((range) => !range.isEmpty)
    .sort((a, b) => a.start.compareTo(b.start));
  if (!editor || !ranges?.length) return undefined;
  return {
    kind: 'text',
    name: nameLines(
      editor.document.uri,
      ranges.reduce((all: vscode.Range, range) => all.union(range), ranges[0]!),
    ),
    text: ranges.map((range) => editor.document.getText(range)).join('\n…\n'),
  };
}
