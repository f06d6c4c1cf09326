import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { SessionEvent } from '../protocol/events.ts';
import type { MessageId, UserMessage } from '../protocol/message.ts';
import type { Session } from './session.ts';

/** A pending, returned or logged message, whole. */
export function findMessage(session: Session, messageId: MessageId): UserMessage {
  const { items, returned } = session.current.journal.state.inbox;
  const inMemory = [...items.map((item) => item.message), ...returned, ...shownWhole(session)];
  const hasId = (message: UserMessage) => message.id === messageId;
  const message = inMemory.find(hasId) ?? loggedMessages(session).find(hasId);
  if (!message) throw messageNotFound();
  return message;
}

export function loggedMessages(session: Session): UserMessage[] {
  return session.records().flatMap(({ events }) => events.filter(isMessage).map((event) => event.message));
}

/** What the user has sent lately, newest first. */
export function recentPrompts(session: Session): string[] {
  const pending = session.current.journal.state.inbox.items.map((item) => item.message);
  const own = [...shownWhole(session), ...pending].filter(({ sender, text }) => sender === undefined && text);
  return [...new Set(own.map(({ text }) => text).reverse())].slice(0, 50);
}

function shownWhole(session: Session): UserMessage[] {
  return session.current.transcript.entries.flatMap((entry) =>
    entry.kind === 'user' && !entry.truncated ? entry.message : [],
  );
}

export function isMessage(
  event: SessionEvent,
): event is Extract<SessionEvent, { type: 'user/message' | 'steering/message' }> {
  return event.type === 'user/message' || event.type === 'steering/message';
}

export function messageNotFound(): Refusal {
  return new Refusal('queue-item-not-found', t('That message is not in this session.'));
}
