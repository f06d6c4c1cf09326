import { extname } from 'node:path';
import * as vscode from 'vscode';
import type { Diagnostic } from '../../tools/workspace.ts';
import { openDocuments } from '../documents.ts';
import { heard, within } from './patience.ts';
import { scriptsToAsk, typescriptErrors } from './typescript.ts';

/** Servers often report syntax first and types a moment later. */
const quietMs = 200;

/** Waits a moment only where a language server is likely to answer. Errors come first. */
export async function diagnosticsCausedBy(
  paths: string[],
  write: () => Promise<void>,
  signal: AbortSignal,
): Promise<Diagnostic[]> {
  const uris = paths.map((path) => vscode.Uri.file(path));
  const asked = scriptsToAsk(uris, tabUris());
  const awaited = uris.filter((uri) => !asked.includes(uri) && isWatched(uri));
  if (asked.length + awaited.length === 0) {
    await write();
    return [];
  }

  const ask = () => within(typescriptErrors(asked, signal), signal);
  const askedBefore = await ask();
  const before = published();
  // Listening starts first: an unsaved buffer's server may answer before the write returns.
  const concernsAwaited = (event: vscode.DiagnosticChangeEvent) =>
    event.uris.some((uri) => awaited.some(({ fsPath }) => fsPath === uri.fsPath));
  const answer =
    awaited.length > 0 && heard(vscode.languages.onDidChangeDiagnostics, concernsAwaited, signal, quietMs);
  await write();
  const [askedAfter] = await Promise.all([askedBefore && ask(), answer]);

  const edited = new Set(uris.map((uri) => uri.fsPath));
  return [...added(before, published()), ...added(askedBefore ?? [], askedAfter ?? [])]
    .filter(({ path, severity }) => severity === 'error' || edited.has(path))
    .sort((a, b) => a.severity.localeCompare(b.severity));
}

function tabUris(): vscode.Uri[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ input }) =>
      input instanceof vscode.TabInputText && input.uri.scheme === 'file' ? [input.uri] : [],
    );
}

/** Most servers check only the files that have a tab. One that checks others shows it by reporting on them. */
function isWatched(uri: vscode.Uri): boolean {
  const tabs = new Set(tabUris().map(({ fsPath }) => fsPath));
  const open = tabs.has(uri.fsPath);
  const reported = vscode.languages
    .getDiagnostics()
    .some(
      ([other, found]) =>
        found.length > 0 && extname(other.path) === extname(uri.path) && (open || !tabs.has(other.fsPath)),
    );
  if (reported || !open) return reported;
  const language = openDocuments().find((document) => document.uri.fsPath === uri.fsPath)?.languageId;
  // The editor's own extensions start for prose too, but find nothing in it by default.
  if (language === 'markdown' || language === 'plaintext') return false;
  return vscode.extensions.all.some(({ isActive, packageJSON }) => {
    const { activationEvents } = packageJSON as { activationEvents?: string[] };
    return isActive && activationEvents?.includes(`onLanguage:${language}`);
  });
}

/** Without TypeScript's, which are asked for. */
function published(): Diagnostic[] {
  return vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) =>
    diagnostics
      .filter(
        ({ severity, source }) =>
          uri.scheme === 'file' && source !== 'ts' && severity <= vscode.DiagnosticSeverity.Warning,
      )
      .map(({ range, severity, message }) => ({
        path: uri.fsPath,
        line: range.start.line + 1,
        severity: severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
        message,
      })),
  );
}

/** An old diagnostic that only moved to another line is not new. */
function added(before: Diagnostic[], after: Diagnostic[]): Diagnostic[] {
  const keyOf = ({ path, message }: Diagnostic) => `${path}\0${message}`;
  const old = Map.groupBy(before, keyOf);
  return [...Map.groupBy(after, keyOf)].flatMap(([key, now]) => {
    const earlier = old.get(key) ?? [];
    const oldLines = new Set(earlier.map(({ line }) => line));
    return now.filter(({ line }) => !oldLines.has(line)).slice(0, Math.max(0, now.length - earlier.length));
  });
}
