import { computed } from '@preact/signals';
import type { SessionId } from '../../src/protocol/message.ts';
import type { ReferenceChoice } from '../../src/protocol/panel.ts';
import { pageState, updatePageState } from '../host/page-state.ts';
import { sessionId } from '../host/store.ts';
import { type Draft, emptyDraft, joinDrafts, withReference } from './draft.ts';

/** The shown session's draft. */
export const draft = computed(() => pageState.value.drafts[sessionId.value ?? ''] ?? emptyDraft);

export function changeDraft(change: (draft: Draft) => Draft, id: SessionId = sessionId.peek()!): void {
  updatePageState(({ drafts: { [id]: before = emptyDraft, ...others } }) => {
    const after = change(before);
    const { text, attachments, references, pastes } = after;
    const holdsSomething = [text, attachments, references, pastes].some(({ length }) => length > 0);
    return { drafts: holdsSomething ? { ...others, [id]: after } : others };
  });
}

export function addToDraft(id: SessionId, added: Partial<Draft>): void {
  changeDraft((before) => joinDrafts(before, { ...emptyDraft, ...added }), id);
}

export function addReferences(choices: ReferenceChoice[], id?: SessionId): void {
  const mentions = choices.map(({ label }) => `@${label} `).join('');
  changeDraft((before) => {
    const gap = /\S/.test(before.text.slice(-1)) ? ' ' : '';
    return choices.reduce(withReference, { ...before, text: before.text + gap + mentions });
  }, id);
}
