import type { InboxItem, QueueItem } from '../protocol/queue.ts';
import { isRow } from './inbox.ts';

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
