import { readFile, stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { BlobId, SessionId } from '../protocol/message.ts';
import type { Sessions } from '../sessions/sessions.ts';

const scheme = 'tiller-blob';

/** The editor takes the tab's title and language from `name`. Without a blob, the file is empty. */
export function blobUri(sessionId: SessionId, blob: BlobId | undefined, name: string): vscode.Uri {
  const path = `/${name.replaceAll('\\', '/').replace(/^\/+/, '')}`;
  // Not in the query, which the image viewer replaces, nor in the path, which a diff would show as a rename.
  return vscode.Uri.from({ scheme, authority: `${sessionId}.${blob ?? ''}`, path });
}

/** Serves blobs as read-only files, so that the editor decodes them as it does the originals, and shows images. */
export function registerBlobFiles(sessions: Sessions): vscode.Disposable {
  const pathOf = (uri: vscode.Uri) => {
    const [, sessionId = '', blob] = /^([^.]*)\.(.*)/.exec(uri.authority) ?? [];
    if (!blob) return undefined;
    const blobs = sessions.has(sessionId) ? sessions.open(sessionId).blobs : undefined;
    if (!blobs?.has(blob)) throw vscode.FileSystemError.FileNotFound(uri);
    return blobs.path(blob);
  };
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    async readFile(uri) {
      const path = pathOf(uri);
      return path ? readFile(path) : new Uint8Array();
    },
    async stat(uri) {
      const path = pathOf(uri);
      return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: path ? (await stat(path)).size : 0 };
    },
    readDirectory: () => [],
    watch: () => vscode.Disposable.from(),
    onDidChangeFile: () => vscode.Disposable.from(),
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(scheme, provider, {
    isReadonly: true,
    isCaseSensitive: true,
  });
}
