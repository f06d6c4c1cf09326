import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { Refusal } from '../../protocol/errors.ts';
import type { InboxItemId } from '../../protocol/message.ts';
import { type QueueSnapshot, rowsOf } from '../../protocol/queue.ts';
import type { Operations } from '../../sessions/operations.ts';
import type { Session } from '../../sessions/session.ts';
import { plain } from '../plain.ts';

export async function steerRow(operations: Operations, session: Session): Promise<void> {
  const itemId = await pickRow(session.queue(), t('Which message should steer the running turn?'));
  if (itemId)
    await operations.call('updateQueue', { sessionId: session.id, itemId, action: { kind: 'steer' } });
}

export async function sendRowNow(operations: Operations, session: Session): Promise<void> {
  // The turn that the user saw is the one that ran when the list opened.
  const queue = session.queue();
  const itemId = await pickRow(
    queue,
    t('Which message should run now? This stops the running turn and resumes the queue.'),
  );
  if (itemId) await operations.call('sendNow', { sessionId: session.id, itemId, turnId: queue.turnId });
}

async function pickRow(queue: QueueSnapshot, placeHolder: string): Promise<InboxItemId | undefined> {
  const items = rowsOf(queue)
    .filter((row) => row.editDraft === undefined)
    .map((row) => ({
      id: row.id,
      label: plain(row.preview.replace(/\s+/g, ' ') || (row.attachments?.[0]?.name ?? '')),
      description: row.sender && plain(row.sender),
    }));
  if (items.length === 0)
    throw new Refusal('queue-item-not-found', t('There is no queued message to choose.'));
  return (await vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true }))?.id;
}
