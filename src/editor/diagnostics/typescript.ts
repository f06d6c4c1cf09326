import { existsSync, readFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { decodeText } from '../../tools/files/encoding.ts';
import { toLf } from '../../tools/files/line-endings.ts';
import type { Diagnostic } from '../../tools/workspace.ts';
import { openDocuments } from '../documents.ts';
import { heard } from './patience.ts';

// The editor's TypeScript server publishes nothing about a file with no tab, but answers when asked.

const scripts = /\.[cm]?[jt]sx?$/;

interface Response {
  body?: { start: { line: number }; text: string; category: string }[];
}

/** Only where the user's own work has the server running already. */
export function typescriptChecks(uri: vscode.Uri): boolean {
  return (
    scripts.test(uri.path) &&
    vscode.extensions.getExtension('vscode.typescript-language-features')?.isActive === true &&
    openDocuments().some((document) => scripts.test(document.uri.path))
  );
}

export async function typescriptErrors(uris: vscode.Uri[], signal: AbortSignal): Promise<Diagnostic[]> {
  const existing = uris.filter((uri) => existsSync(uri.fsPath));
  await Promise.all(existing.map((uri) => openCurrent(uri, signal)));
  const requests = existing.flatMap((uri) =>
    ['syntacticDiagnosticsSync', 'semanticDiagnosticsSync'].map((name) => request(name, uri)),
  );
  return (await Promise.all(requests)).flat();
}

/** The server sees the document, which follows the disk a moment later. */
async function openCurrent(uri: vscode.Uri, signal: AbortSignal): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const onDisk = toLf(decodeText(readFileSync(uri.fsPath), document.encoding));
  const isCurrent = () => document.isDirty || toLf(document.getText()) === onDisk;
  if (!isCurrent()) await heard(vscode.workspace.onDidChangeTextDocument, isCurrent, signal);
}

async function request(name: string, file: vscode.Uri): Promise<Diagnostic[]> {
  const response = await vscode.commands.executeCommand<Response | undefined>(
    'typescript.tsserverRequest',
    name,
    { file },
  );
  return (response?.body ?? [])
    .filter(({ category }) => category === 'error')
    .map(({ start, text }) => ({ path: file.fsPath, line: start.line, severity: 'error', message: text }));
}
