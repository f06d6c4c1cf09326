import * as vscode from 'vscode';
import { realPath } from '../checkout/checkout.ts';
import type { UnsavedBuffer } from '../tools/host.ts';

const realPaths = new WeakMap<vscode.TextDocument, string>();

export function openDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((document) => document.uri.scheme === 'file');
}

export function realPathOf(document: vscode.TextDocument): string {
  const path = realPaths.get(document) ?? realPath(document.uri.fsPath);
  realPaths.set(document, path);
  return path;
}

export function unsavedBufferOf(document: vscode.TextDocument): UnsavedBuffer {
  const text = document.getText();
  const { version } = document;
  return {
    text,
    async replace(next) {
      const { lineHunks } = await import('../tools/files/diff.ts');
      if (document.isClosed || document.version !== version) return false;
      // Only the lines that differ, so that the cursor stays where it is.
      const edit = new vscode.WorkspaceEdit();
      for (const { start, end, lines } of lineHunks(text, next))
        edit.replace(
          document.uri,
          document.validateRange(new vscode.Range(start, 0, end, 0)),
          lines.join(''),
        );
      // The editor refuses this if a key press got there first.
      return vscode.workspace.applyEdit(edit);
    },
  };
}
