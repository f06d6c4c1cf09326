import { Refusal } from '../../src/protocol/errors.ts';
import type { HostMessage, RequestName, RequestParams, RequestResult } from '../../src/protocol/panel.ts';

/** `getState` and `setState` keep a value across reloads of the page. */
export const page = acquireVsCodeApi();

const waiting = new Map<string, PromiseWithResolvers<unknown>>();

/** Rejects with a `Refusal` whose message is for the user. */
export function request<N extends RequestName>(name: N, params: RequestParams<N>): Promise<RequestResult<N>> {
  // Not a counter: a response meant for the page before a reload must match nothing.
  const id = crypto.randomUUID();
  const response = Promise.withResolvers<unknown>();
  waiting.set(id, response);
  page.postMessage({ id, name, params });
  return response.promise as Promise<RequestResult<N>>;
}

export function onHostMessage(listener: (message: HostMessage) => void): () => void {
  const receive = (event: MessageEvent<HostMessage>) => listener(event.data);
  window.addEventListener('message', receive);
  return () => window.removeEventListener('message', receive);
}

onHostMessage((message) => {
  if (message.type !== 'response') return;
  const response = waiting.get(message.id);
  waiting.delete(message.id);
  if (message.error) response?.reject(new Refusal(message.error.code, message.error.message));
  else response?.resolve(message.result);
});
