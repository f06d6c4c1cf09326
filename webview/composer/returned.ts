import { batch, effect, untracked } from '@preact/signals';
import { messageOf } from '../../src/protocol/errors.ts';
import type { MessageId, SessionId } from '../../src/protocol/message.ts';
import { request } from '../host/bridge.ts';
import { pageState, updatePageState } from '../host/page-state.ts';
import { note, queue, readOnly } from '../host/store.ts';
import { addToDraft } from './drafts.ts';
import { focusComposer } from './focus.ts';

/** The draft and `received` are saved together, so a reload at any point adds the message exactly once. */
async function receive(sessionId: SessionId, messageId: MessageId): Promise<void> {
  if (!pageState.peek().received.includes(messageId)) {
    const { text, attachments } = await request('getMessage', { sessionId, messageId });
    batch(() => {
      addToDraft(sessionId, { text, attachments });
      updatePageState(({ received }) => ({ received: [...received, messageId] }));
    });
    if (document.hasFocus()) focusComposer();
  }
  await request('claimReturned', { sessionId, messageId });
  updatePageState(({ received }) => ({ received: received.filter((id) => id !== messageId) }));
}

/** Puts the messages that Take back, Fork and Move to composer return into the draft. */
export function receiveReturnedMessages(): void {
  const underWay = new Set<MessageId>();
  effect(() => {
    if (!queue.value || readOnly.value) return;
    const { sessionId, returned } = queue.value;
    for (const messageId of returned.filter((id) => !underWay.has(id))) {
      underWay.add(messageId);
      void untracked(() => receive(sessionId, messageId))
        .catch((error: unknown) => note(messageOf(error)))
        .finally(() => underWay.delete(messageId));
    }
  });
}
