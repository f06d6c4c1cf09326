import { existsSync, readFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { decodeText } from '../../tools/files/encoding.ts';
import { toLf } from '../../tools/files/line-endings.ts';
import type { Diagnostic } from '../../tools/workspace.ts';
import { openDocuments } from '../documents.ts';
import { heard } from './patience.ts';

// The editor's TypeScript server publishes late, and nothing about a file with no tab, but answers when asked.

const scripts = /\.[cm]?[jt]sx?$/;
const otherScripts = 5;

interface Response {
  body?: { start: { line: number }; text: string; category: string }[];
}

/**
 * The edited scripts, and some open ones that an edit may break. None unless the user's own work has the
 * server running already.
 */
export function scriptsToAsk(edited: vscode.Uri[], tabs: vscode.Uri[]): vscode.Uri[] {
  const own = edited.filter((uri) => scripts.test(uri.path));
  const open = openDocuments().flatMap(({ uri }) => (scripts.test(uri.path) ? [uri] : []));
  const active = vscode.extensions.getExtension('vscode.typescript-language-features')?.isActive;
  if (!active || own.length === 0 || open.length === 0) return [];
  const among = (uris: vscode.Uri[], { fsPath }: vscode.Uri) => uris.some((uri) => uri.fsPath === fsPath);
  return [...own, ...open.filter((uri) => among(tabs, uri) && !among(own, uri)).slice(-otherScripts)];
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
