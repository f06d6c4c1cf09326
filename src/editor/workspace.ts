import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Workspace } from '../tools/workspace.ts';
import { alwaysAllowed, setAlwaysAllowed } from './always-allowed.ts';
import { openDocuments, realPathOf, unsavedBufferOf } from './documents.ts';
import { log } from './log.ts';
import { plain } from './plain.ts';

/** A longer timer would fire at once. */
const longestTimerSeconds = 2_000_000;

export function createWorkspace(context: vscode.ExtensionContext): Workspace {
  const setting = <T>(name: string, fallback: T) =>
    vscode.workspace.getConfiguration('tiller').get(name, fallback);
  const unsaved = () => openDocuments().filter((document) => document.isDirty);
  return {
    folders: () =>
      (vscode.workspace.workspaceFolders ?? [])
        .filter((folder) => folder.uri.scheme === 'file')
        .map(({ name, uri }) => ({ name, path: uri.fsPath })),
    trusted: () => vscode.workspace.isTrusted,
    userSkillFolders: () => ['.agents', '.claude'].map((folder) => join(homedir(), folder, 'skills')),
    ripgrep: context.asAbsolutePath(join('dist', 'bin', process.platform === 'win32' ? 'rg.exe' : 'rg')),
    encoding: (path) =>
      openDocuments().find((document) => realPathOf(document) === path)?.encoding ??
      vscode.workspace.getConfiguration('files', vscode.Uri.file(path)).get('encoding', 'utf8'),
    unsavedBuffer(path) {
      const document = unsaved().find((candidate) => realPathOf(candidate) === path);
      return document && unsavedBufferOf(document);
    },
    unsavedPaths: () => unsaved().map(realPathOf),
    async diagnosticsCausedBy(paths, write, signal) {
      const { diagnosticsCausedBy } = await import('./diagnostics/caused-by.ts');
      return diagnosticsCausedBy(paths, write, signal);
    },

    allowedCommands: () => [
      ...[setting<unknown>('allowedCommands', [])].flat().filter((prefix) => typeof prefix === 'string'),
      ...alwaysAllowed(context, 'command'),
    ],
    alwaysAllowed: (kind) => alwaysAllowed(context, kind),
    allowAlways: (kind, values) =>
      setAlwaysAllowed(context, kind, [...alwaysAllowed(context, kind), ...values]),
    commandTimeoutSeconds() {
      const seconds = Number(setting<unknown>('commandTimeoutSeconds', undefined));
      return seconds > 0 ? Math.min(seconds, longestTimerSeconds) : 600;
    },
    mcpServers: () => setting<Record<string, unknown> | null>('mcpServers', {}) ?? {},

    warn(message) {
      log().warn(message);
      void vscode.window.showWarningMessage(plain(message));
    },
    log: (message) => log().info(message),
  };
}
