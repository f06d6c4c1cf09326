import { useComputed } from '@preact/signals';
import { status } from '../../host/store.ts';
import { pendingItems } from '../conversation.ts';
import { PendingMessage } from '../entries/user-message.tsx';
import { RunningStatus } from './running-status.tsx';
import './tail.css';

/** What is not in the log yet. A starting turn's prompt stands where its record will. */
export function Tail() {
  const isStarting = useComputed(() => status.value?.running?.activity.kind === 'starting').value;
  const items = pendingItems.value;
  const prompts = items.filter((item) => isStarting && item.placement === 'queued');
  const waiting = items.filter((item) => !prompts.includes(item));
  return (
    <>
      {prompts.map((item) => (
        <PendingMessage key={item.messageId} item={item} />
      ))}
      <RunningStatus />
      {waiting.map((item) => (
        <PendingMessage key={item.messageId} item={item} />
      ))}
    </>
  );
}
