import * as vscode from 'vscode';
import { logError } from './log.ts';

type ContextKey =
  | 'running'
  | 'hasQueue'
  | 'hasSteering'
  | 'canDeliverNow'
  | 'held'
  | 'composerFocus'
  | 'panelVisible';

const values = new Map<ContextKey, boolean>();

/** Each call to the editor is a round trip, so only changes are sent. */
export function setContextKey(key: ContextKey, value: boolean): void {
  if (values.get(key) === value) return;
  values.set(key, value);
  vscode.commands.executeCommand('setContext', `tiller.${key}`, value).then(undefined, logError);
}
