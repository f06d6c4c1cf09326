import { signal } from '@preact/signals';
import type { InboxItemId } from '../../src/protocol/message.ts';
import type { InboxAction } from '../../src/protocol/operations.ts';
import { act, note } from '../host/store.ts';

export const requestsInFlight = signal(0);

/** `act` for a request that changes the queue. The switch is disabled until it is answered. */
export const actOnQueue: typeof act = async (name, params) => {
  const answer = act(name, params);
  note('');
  requestsInFlight.value++;
  await answer;
  requestsInFlight.value--;
  return answer;
};

export function updateRow(itemId: InboxItemId, action: InboxAction) {
  return actOnQueue('updateQueue', { itemId, action });
}
