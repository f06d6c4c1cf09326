import { existsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Checkout } from '../../checkout/checkout.ts';
import { Refusal } from '../../protocol/errors.ts';
import type { BlobId, TurnId } from '../../protocol/message.ts';
import type { Session } from '../../sessions/session.ts';
import { blobUri } from '../blob-files.ts';

const { executeCommand } = vscode.commands;

export async function openFile(checkout: Checkout, given: string, line?: number): Promise<void> {
  const path = [undefined, ...checkout.folders()]
    .map((folder) => checkout.namePath(given, folder?.path).path)
    .find((candidate) => !checkout.isForeignShare(candidate) && existsSync(candidate));
  if (!path) throw new Refusal('reference-not-found', t('{0} was not found.', given));
  const uri = vscode.Uri.file(path);
  if (statSync(path).isDirectory()) return executeCommand('revealInExplorer', uri);
  const selection = line && line > 0 ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await executeCommand('vscode.open', uri, { selection });
}

/** Compares each file before the turn's first edit with the file after its last. */
export async function openDiff(session: Session, turnId: TurnId, path?: string): Promise<void> {
  const turn = session.findTurn(turnId);
  const diffs = turn.files
    .filter((file) => path === undefined || file.path === path)
    .map((file) => ({
      file,
      isDeleted: file.edits.at(-1)?.after === undefined,
      before: blobUri(session.id, file.edits[0]?.before, file.name),
      after: blobUri(session.id, file.edits.at(-1)?.after, file.name),
    }));
  const [first] = diffs;
  if (!first) throw new Refusal('invalid-request', t('This turn has no such change.'));
  if (diffs.length === 1) {
    const name = basename(first.file.name);
    await executeCommand(
      'vscode.diff',
      first.before,
      first.after,
      first.isDeleted ? t('{0} (deleted by Tiller)', name) : t('{0} (changed by Tiller)', name),
    );
  } else {
    // The editor marks a file with no right side as deleted.
    const resources = diffs.map(({ file, before, after, isDeleted }) => [
      vscode.Uri.file(file.path),
      before,
      isDeleted ? undefined : after,
    ]);
    await executeCommand('vscode.changes', t('Changes: {0}', turn.title), resources);
  }
}

export async function openBlob(session: Session, blob: BlobId, name: string): Promise<void> {
  if (!session.blobs.has(blob)) throw new Refusal('reference-not-found', t('{0} was not found.', name));
  await executeCommand('vscode.open', blobUri(session.id, blob, name));
}

export async function openLink(url: string): Promise<void> {
  if (!/^(https?:\/\/|mailto:)/i.test(url) || !URL.canParse(url)) {
    throw new Refusal('invalid-request', t('Only web and mail links can be opened.'));
  }
  await vscode.env.openExternal(vscode.Uri.parse(url, true));
}
