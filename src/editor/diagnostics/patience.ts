import type * as vscode from 'vscode';

/** The longest that an edit waits for any one answer of a language server. */
const patienceMs = 2000;

/** Undefined if the answer is late or fails, or the turn is stopped. */
export function within<T>(answer: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve) => {
    const giveUp = () => finish(undefined);
    const timer = setTimeout(giveUp, signal.aborted ? 0 : patienceMs);
    signal.addEventListener('abort', giveUp);
    answer.then(finish, giveUp);

    function finish(value: T | undefined) {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
      resolve(value);
    }
  });
}

/** Waits, within that time, until a wanted event has come and no other has followed for `quietMs`. */
export async function heard<T>(
  event: vscode.Event<T>,
  wanted: (value: T) => boolean,
  signal: AbortSignal,
  quietMs = 0,
): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  let timer: NodeJS.Timeout | undefined;
  const listener = event((value) => {
    if (!wanted(value)) return;
    clearTimeout(timer);
    timer = setTimeout(resolve, quietMs);
  });
  await within(promise, signal);
  listener.dispose();
}
