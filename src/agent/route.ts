import { isRow, isSteering } from '../inbox/inbox.ts';
import { enqueued, newItem, requireRoom } from '../inbox/items.ts';
import { addRow } from '../inbox/update.ts';
import type { InboxEvent } from '../protocol/events.ts';
import { type Intent, slashCommandOf, type TurnId, type UserMessage } from '../protocol/message.ts';
import type { InboxItem } from '../protocol/queue.ts';
import type { TurnEnding } from '../protocol/turn.ts';

export interface Situation {
  items: readonly InboxItem[];
  /** The rows that no turn has claimed. */
  rows: readonly InboxItem[];
  /** Steering accepted now will be read, or will come back as a row with the rest of its turn's. */
  takesSteering: boolean;
  /** No turn runs or has been promised the next start. */
  canStart: boolean;
  /** Set if the turn that the message was typed for has been stopped or has failed. */
  missed?: { turnId: TurnId; ending: TurnEnding };
}

interface Route {
  item: InboxItem;
  events: InboxEvent[];
  /** The item is the prompt of the next turn. */
  starts?: boolean;
}

/** Decides where a new message goes. Unlike a row's Steer this is best effort: every intent has a place. */
export function routeMessage(message: UserMessage, intent: Intent, situation: Situation): Route {
  const { items, rows, missed } = situation;
  const steers = intent === 'steer' && !slashCommandOf(message);
  if (missed) {
    const route = steers ? asUndelivered(message, missed.turnId, rows) : asRow(message, rows);
    return { ...route, events: [...route.events, brakeFor(missed.ending)] };
  }
  if (steers && situation.takesSteering) return asSteering(message, items);
  // A producer never starts a turn itself, so it can't get past Auto-run or a hold.
  if (intent === 'queue' || message.sender !== undefined || !situation.canStart) return asRow(message, rows);
  const item = newItem(message, 'queued');
  return { item, events: [enqueued(item, items.find(isRow)?.id)], starts: true };
}

function asRow(message: UserMessage, rows: readonly InboxItem[]): Route {
  const item = newItem(message, 'queued');
  return { item, events: addRow(rows, item) };
}

function asSteering(message: UserMessage, items: readonly InboxItem[]): Route {
  requireRoom(items.filter(isSteering).length + 1);
  const item = newItem(message, 'steering');
  return { item, events: [enqueued(item)] };
}

/** Late steering goes where it would be had it arrived in time: behind the rest of that turn's. */
function asUndelivered(message: UserMessage, turnId: TurnId, rows: readonly InboxItem[]): Route {
  const item = { ...newItem(message, 'queued'), undeliveredTo: turnId };
  const last = rows.findLastIndex((row) => row.undeliveredTo === turnId);
  return { item, events: [enqueued(item, rows[last + 1]?.id)] };
}

/** What that ending would have done to the queue, had the message been in it. */
function brakeFor(ending: TurnEnding): InboxEvent {
  return ending.outcome === 'failed'
    ? { type: 'hold/set', hold: ending.failure }
    : { type: 'auto-run/set', enabled: false };
}
