import * as vscode from 'vscode';
import type { Sessions } from '../../sessions/sessions.ts';
import type { ShownSession } from '../shown-session.ts';

/** Too short to notice, and long enough to keep this work out of the way of a model request. */
const delayMs = 50;

/** Calls `listener` soon after a queue, a status or the shown session changes, once for a burst of changes. */
export function onProgress(sessions: Sessions, shown: ShownSession, listener: () => void): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const schedule = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      listener();
    }, delayMs);
  };
  const stopListening = sessions.onChange((_, { kind }) => {
    if (kind !== 'event' && kind !== 'transcript') schedule();
  });
  return vscode.Disposable.from(shown.onDidChange(schedule), {
    dispose() {
      stopListening();
      clearTimeout(timer);
    },
  });
}
