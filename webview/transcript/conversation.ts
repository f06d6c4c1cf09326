import { computed, signal } from '@preact/signals';
import type { MessageId, SessionId } from '../../src/protocol/message.ts';
import type { Entry } from '../../src/protocol/transcript.ts';
import { ask, entriesPutBy, queue, subscribe } from '../host/store.ts';
import { LoadedEntries } from './list/loaded-entries.ts';

export const conversation = signal<{ sessionId: SessionId; entries: LoadedEntries }>();

/** Logged messages that the queue may still list: the record can arrive before the item's retirement. */
const logged = signal<readonly MessageId[]>([]);

/** Steering, and prompts that a turn has claimed, until the transcript has them. */
export const pendingItems = computed(() =>
  (queue.value?.items ?? []).filter(
    (item) => (item.placement === 'steering' || item.claimed) && !logged.value.includes(item.messageId),
  ),
);

function noteLogged(entries: Entry[]): void {
  const ids = entries.flatMap((entry) => (entry.kind === 'user' ? [entry.message.id] : []));
  if (ids.length === 0) return;
  const listed = new Set(queue.peek()?.items.map((item) => item.messageId));
  logged.value = [...logged.peek(), ...ids].filter((id) => listed.has(id));
}

subscribe((message) => {
  const shown = conversation.peek();
  if (message.type === 'view') {
    const { sessionId, entries } = message.view;
    logged.value = [];
    noteLogged(entries);
    if (shown?.sessionId === sessionId) return shown.entries.refresh(entries);
    conversation.value = {
      sessionId,
      entries: new LoadedEntries(entries, (before) => ask('getTranscript', { sessionId, before })),
    };
    return;
  }
  shown?.entries.apply(message.deltas);
  noteLogged(entriesPutBy(message.deltas));
});
