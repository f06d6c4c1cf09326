import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { InboxEvent } from '../protocol/events.ts';
import { type Attachment, type InboxItemId, slashCommandOf } from '../protocol/message.ts';
import type { InboxAction } from '../protocol/operations.ts';
import type { InboxItem } from '../protocol/queue.ts';
import { type Mode, tightestMode } from '../protocol/settings.ts';
import {
  discarded,
  enqueued,
  findRow,
  isBeingEdited,
  newItem,
  requireNotEdited,
  requireRoom,
  requireSendable,
  requireTextFits,
  returnedToComposer,
  rowHasGone,
} from './items.ts';

/** An edit may bring the attachments that go with its text. */
export type RowAction = InboxAction & { attachments?: Attachment[] };

// Each function decides: it returns the events of one append, or throws a Refusal.
// `rows` are those that no turn has claimed. `turnMode` is the running turn's, while it takes steering.

export function updateRow(
  rows: readonly InboxItem[],
  itemId: InboxItemId,
  action: Exclude<RowAction, { kind: 'remove' }>,
  turnMode: Mode | undefined,
): InboxEvent[] {
  const row = findRow(rows, itemId);
  switch (action.kind) {
    case 'steer':
      return steerRow(row, turnMode);
    case 'to-composer':
      return returnedToComposer(requireNotEdited(row));
    case 'edit': {
      // Without its key, so that the producer's next row does not replace what the user wrote.
      const message = requireSendable({
        ...row.message,
        id: randomUUID(),
        text: action.text,
        attachments: action.attachments ?? row.message.attachments,
        key: undefined,
      });
      return [{ type: 'inbox/edit', itemId, message }];
    }
    case 'draft': {
      const draft = action.text ?? row.editDraft ?? row.message.text;
      requireTextFits(draft);
      return [{ type: 'inbox/editing', itemId, draft }];
    }
    case 'cancel-edit':
      return [{ type: 'inbox/editing', itemId }];
    case 'move':
      if (action.before !== undefined && findRow(rows, action.before) === row) return [];
      return [{ type: 'inbox/move', itemId, before: action.before }];
    case 'merge-up': {
      const above = rows[rows.indexOf(row) - 1];
      if (!above) throw rowHasGone();
      return mergeRows(above, [row]);
    }
    case 'configure':
      return [{ type: 'inbox/configure', itemId, model: action.model, mode: action.mode }];
  }
}

/** Strict: on refusal the row stays exactly as it was. */
function steerRow(row: InboxItem, turnMode: Mode | undefined): InboxEvent[] {
  requireNotEdited(row);
  if (!turnMode) {
    throw new Refusal('steer-unavailable', t('No turn is taking steering now, so the message stays queued.'));
  }
  if (slashCommandOf(row.message)) {
    throw new Refusal(
      'steer-unavailable',
      t('A command needs a turn of its own, so the message stays queued.'),
    );
  }
  if (isTighter(row, turnMode)) {
    throw new Refusal(
      'steer-unavailable',
      t('This message has a tighter mode than the running turn, so it stays queued.'),
    );
  }
  // Steering runs as its turn does. The model and mode are kept for when it becomes a row again, unread.
  const item = { ...newItem(row.message, 'steering'), model: row.model, mode: row.mode };
  // Enqueue first: a listener that stops the turn must already know the new item.
  return [enqueued(item), discarded(row, 'steered')];
}

/** Ends at the first row that can't be steered, since none may overtake it. If that is the head, it refuses. */
export function steerAllRows(rows: readonly InboxItem[], turnMode: Mode | undefined): InboxEvent[] {
  const barrier = rows.findIndex(
    (row) => isBeingEdited(row) || slashCommandOf(row.message) || isTighter(row, turnMode),
  );
  const steered = barrier === -1 ? rows : rows.slice(0, Math.max(barrier, 1));
  return steered.flatMap((row) => steerRow(row, turnMode));
}

function isTighter({ mode }: InboxItem, turnMode: Mode | undefined): boolean {
  return tightestMode([mode, turnMode]) !== turnMode;
}

export function mergeRows(into: InboxItem, others: readonly InboxItem[]): InboxEvent[] {
  if (others.length === 0) return [];
  const rows = [into, ...others].map(requireNotEdited);
  const messages = rows.map((row) => row.message);
  if (messages.some(slashCommandOf)) {
    throw new Refusal(
      'invalid-request',
      t('A command needs a turn of its own, so the message stays queued.'),
    );
  }
  const message = requireSendable({
    id: randomUUID(),
    text: messages.map(({ text }) => text).join('\n\n'),
    attachments: messages.flatMap(({ attachments }) => attachments),
    // A producer's text must not come out as the user's, nor a row in a looser mode than it was given.
    sender: messages.find(({ sender }) => sender !== undefined)?.sender,
  });
  const mode = tightestMode(rows.map((row) => row.mode));
  return [
    { type: 'inbox/edit', itemId: into.id, message },
    { type: 'inbox/configure', itemId: into.id, model: rows.find((row) => row.model)?.model, mode },
    ...others.map((row) => discarded(row, 'merged')),
  ];
}

/** A new row goes last, or takes the place of those with its sender and key. */
export function addRow(rows: readonly InboxItem[], row: InboxItem): InboxEvent[] {
  const { sender, key } = row.message;
  const replaced = rows.filter(
    (old) =>
      key !== undefined && old.message.key === key && old.message.sender === sender && !isBeingEdited(old),
  );
  if (replaced.length === 0) requireRoom(rows.length + 1);
  return [enqueued(row, replaced[0]?.id), ...replaced.map((old) => discarded(old, 'replaced'))];
}
