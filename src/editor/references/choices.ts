import { stat } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Checkout } from '../../checkout/checkout.ts';
import { Refusal } from '../../protocol/errors.ts';
import type { FoundReferences, ReferenceChoice } from '../../protocol/panel.ts';
import type { ToolHost } from '../../tools/host.ts';
import { freezeSelection, nameLines } from './editor-text.ts';
import { fileIndex } from './file-index.ts';
import { labelLines } from './mentions.ts';

const mostChoices = 30;

export async function findReferences(host: ToolHost, query: string, wait = false): Promise<FoundReferences> {
  const lowerQuery = query.toLowerCase();
  const selection = freezeSelection();
  const special: ReferenceChoice[] = [
    ...(selection
      ? [{ label: selection.name, shownAs: 'selection', detail: selection.name, reference: selection }]
      : []),
    { label: 'problems', detail: t('Errors and warnings in the editor'), reference: { kind: 'problems' } },
  ];
  const open = openFiles().map((uri) => host.checkout.namePath(uri.fsPath).name);
  const { index, partial } = await fileIndex(host, wait);
  const names = new Set([
    ...open.filter((name) =>
      name
        .slice(name.lastIndexOf('/') + 1)
        .toLowerCase()
        .startsWith(lowerQuery),
    ),
    ...index.find(query, mostChoices),
  ]);
  const choices = [
    ...special.filter(({ label, shownAs = label }) => shownAs.startsWith(lowerQuery)),
    ...[...names].slice(0, mostChoices).map((name) => pathChoice(host.checkout, name, name.endsWith('/'))),
  ];
  return { choices, partial };
}

export async function findSymbols(checkout: Checkout, query: string): Promise<ReferenceChoice[]> {
  if (query.length < 2) return [];
  const symbols = await vscode.commands.executeCommand<vscode.SymbolInformation[]>(
    'vscode.executeWorkspaceSymbolProvider',
    query,
  );
  return symbols
    .filter(({ name, location }) => name !== '' && location.uri.scheme === 'file' && location.range)
    .slice(0, mostChoices)
    .map(({ name, location: { uri, range } }) => {
      const shownAs = name.slice(0, 200);
      const file = checkout.namePath(uri.fsPath);
      const reference = {
        kind: 'lines',
        path: file.path,
        from: range.start.line + 1,
        to: range.end.line + 1,
        symbol: /[\p{L}_$][\p{L}\p{N}_$]*/u.exec(shownAs)?.[0],
      } as const;
      return { label: labelLines(file.name, reference), shownAs, detail: nameLines(uri, range), reference };
    });
}

export function choicesOf(checkout: Checkout, uris: vscode.Uri[]): Promise<ReferenceChoice[]> {
  return Promise.all(
    uris.map(async (uri) => {
      // The page sees a remote's files under the scheme that the workbench gives them.
      const onDisk = uri.scheme === 'file' || uri.scheme === 'vscode-remote';
      const path = uri.scheme === 'file' ? uri.fsPath : vscode.Uri.file(uri.path).fsPath;
      const stats = onDisk ? await stat(path).catch(() => undefined) : undefined;
      if (!stats)
        throw new Refusal('reference-not-found', t('{0} is not a saved file or a folder.', uri.path));
      return pathChoice(checkout, path, stats.isDirectory());
    }),
  );
}

export function droppedChoices(checkout: Checkout, uris: string[]): Promise<ReferenceChoice[]> {
  return choicesOf(
    checkout,
    uris.map((uri) => vscode.Uri.parse(uri)),
  );
}

function pathChoice(checkout: Checkout, given: string, isFolder: boolean): ReferenceChoice {
  const { path, name } = checkout.namePath(given);
  return { label: isFolder ? `${name}/` : name, reference: { kind: isFolder ? 'folder' : 'file', path } };
}

/** The active one first. */
function openFiles(): vscode.Uri[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .sort((a, b) => Number(b.isActive) - Number(a.isActive))
    .flatMap(({ input }) =>
      input instanceof vscode.TabInputText && input.uri.scheme === 'file' ? [input.uri] : [],
    );
}
