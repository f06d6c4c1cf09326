import { batch, computed, effect, untracked } from '@preact/signals';
import { messageOf } from '../../src/protocol/errors.ts';
import type { MessageId, SessionId } from '../../src/protocol/message.ts';
import type { ReferenceChoice } from '../../src/protocol/panel.ts';
import { request } from '../host/bridge.ts';
import { saveUnsent, unsentOf, updateUnsent } from '../host/page-state.ts';
import { note, queue, readOnly, sessionId } from '../host/store.ts';
import { type Draft, draftOf, emptyDraft, joinDrafts, withOwnLabel, withReference } from './draft.ts';
import { focusComposer } from './input.ts';

/** The shown session's draft. */
export const draft = computed(() => unsentOf(sessionId.value).draft);

export function changeDraft(change: (draft: Draft) => Draft, id: SessionId = sessionId.peek()!): void {
  updateUnsent(id, (before) => ({ draft: change(before.draft) }));
}

export function addToDraft(id: SessionId, added: Partial<Draft>): void {
  changeDraft((before) => joinDrafts(before, { ...emptyDraft, ...added }), id);
}

export function addReferences(choices: ReferenceChoice[], id?: SessionId): void {
  const add = (before: Draft, given: ReferenceChoice) => {
    const choice = withOwnLabel(before, given);
    const gap = /\S/.test(before.text.slice(-1)) ? ' ' : '';
    return withReference({ ...before, text: `${before.text}${gap}@${choice.label} ` }, choice);
  };
  changeDraft((before) => choices.reduce(add, before), id);
}

/** The draft and `received` are on disk before the log lets go, so a reload at any point adds the message once. */
async function receive(sessionId: SessionId, messageId: MessageId): Promise<void> {
  if (!unsentOf(sessionId).received.includes(messageId)) {
    const message = await request('getMessage', { sessionId, messageId });
    batch(() => {
      addToDraft(sessionId, draftOf(message));
      updateUnsent(sessionId, ({ received }) => ({ received: [...received, messageId] }));
    });
    if (document.hasFocus()) focusComposer();
  }
  await saveUnsent(sessionId);
  await request('claimReturned', { sessionId, messageId });
  updateUnsent(sessionId, ({ received }) => ({ received: received.filter((id) => id !== messageId) }));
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
