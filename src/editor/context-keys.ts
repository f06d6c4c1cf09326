import * as vscode from 'vscode';
import { logError } from './log.ts';

type ContextKey =
  | 'running'
  | 'hasModel'
  | 'hasQueue'
  | 'hasSteering'
  | 'canDeliverNow'
  | 'held'
  | 'composerFocus'
  | 'panelVisible';

const values = new Map<ContextKey, boolean>();

/** Each call to the editor is a round trip, so only changes are sent. */
export async function setContextKey(key: ContextKey, value: boolean): Promise<void> {
  if (values.get(key) === value) return;
  values.set(key, value);
  await vscode.commands.executeCommand('setContext', `tiller.${key}`, value).then(undefined, logError);
}
