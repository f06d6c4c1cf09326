import { useComputed } from '@preact/signals';
import { status } from '../host/store.ts';
import { conversation, pendingItems } from './conversation.ts';
import { EmptyState } from './empty-state.tsx';
import { List } from './list/list.tsx';
import { Cards } from './tail/cards.tsx';
import './transcript.css';

export function Transcript() {
  const shown = conversation.value;
  const isEmpty = useComputed(
    () =>
      conversation.value?.entries.layout.value.rows.length === 0 &&
      pendingItems.value.length === 0 &&
      status.value?.model !== undefined &&
      !status.value.running,
  );
  return (
    <div class="transcript">
      {shown && <List key={shown.key} entries={shown.entries} />}
      {isEmpty.value && <EmptyState />}
      <Cards />
    </div>
  );
}
