import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { DiscardReason, InboxEvent } from '../protocol/events.ts';
import { type InboxItemId, limits, type UserMessage } from '../protocol/message.ts';
import type { InboxItem, Placement, QueueItem } from '../protocol/queue.ts';
import { isRow } from './inbox.ts';

export function newItem(message: UserMessage, placement: Placement): InboxItem {
  return { id: randomUUID(), message, placement };
}

export function enqueued(item: InboxItem, before?: InboxItemId): InboxEvent {
  return { type: 'inbox/enqueue', item, before };
}

/** The same row, accepted anew: an item has only one enqueue. */
export function enqueuedAgain(row: InboxItem, before?: InboxItemId): InboxEvent {
  return enqueued({ ...row, id: randomUUID() }, before);
}

export function discarded(item: InboxItem, reason: DiscardReason): InboxEvent {
  return { type: 'inbox/discard', itemId: item.id, reason };
}

export function returnedToComposer(item: InboxItem): InboxEvent[] {
  return [discarded(item, 'taken-back'), { type: 'composer/return', message: item.message }];
}

export function isBeingEdited(row: InboxItem): boolean {
  return row.editDraft !== undefined;
}

export function findRow(rows: readonly InboxItem[], id: InboxItemId): InboxItem {
  const row = rows.find((other) => other.id === id);
  if (!row) throw rowHasGone();
  return row;
}

export function rowHasGone(): Refusal {
  return new Refusal('queue-item-not-found', t('That message has already left the queue.'));
}

export function requireNotEdited(row: InboxItem): InboxItem {
  if (isBeingEdited(row)) throw new Refusal('queue-item-editing', t('Save or cancel the edit first.'));
  return row;
}

export function requireRoom(count: number): void {
  if (count <= limits.rows) return;
  throw new Refusal('queue-full', t('The queue is full. Delete a message or let some run.'));
}

/** For the messages that would be pending together. They are all held in memory. */
export function requireQueueTextFits(messages: readonly { text: string }[]): void {
  if (messages.reduce((sum, { text }) => sum + text.length, 0) <= limits.queueCharacters) return;
  throw new Refusal(
    'queue-full',
    t('A queue holds at most 20 MB of text. Delete a message or let some run.'),
  );
}

export function requireTextFits(text: string): void {
  if (Buffer.byteLength(text) <= limits.textBytes) return;
  throw new Refusal('message-too-large', t('A message can have at most 1 MB of text.'));
}

export function requireAttachmentsFit(attachments: readonly { size: number }[]): void {
  if (attachments.reduce((sum, { size }) => sum + size, 0) <= limits.attachmentBytes) return;
  throw new Refusal('message-too-large', t('A message can have at most 20 MB of attachments.'));
}

export function requireSendable(message: UserMessage): UserMessage {
  requireTextFits(message.text);
  requireAttachmentsFit(message.attachments);
  if (message.attachments.length === 0 && !/\S/.test(message.text)) {
    throw new Refusal('invalid-request', t('The message is empty.'));
  }
  return message;
}

const rowPreviewLength = 200;
const steeringPreviewLength = 20_000;

/** Copied, since a slice would keep all of a long text in memory. */
export function startOf(text: string, length: number): string {
  return text.length <= length ? text : Buffer.from(text.slice(0, length).replace(/\p{Cs}$/u, '')).toString();
}

export function previewItem(item: InboxItem, claimed: boolean): QueueItem {
  const { message, undeliveredTo, ...fields } = item;
  const preview = startOf(message.text, isRow(item) ? rowPreviewLength : steeringPreviewLength);
  return {
    ...fields,
    messageId: message.id,
    preview,
    truncated: preview.length < message.text.length || undefined,
    attachments: message.attachments.length > 0 ? message.attachments : undefined,
    sender: message.sender,
    key: message.key,
    undelivered: undeliveredTo !== undefined || undefined,
    claimed: claimed || undefined,
  };
}

/** The start of a text, on one line. */
export function titleOf(text: string): string {
  return startOf(text.trimStart(), 100).replace(/\s+/g, ' ').trim();
}
