import * as vscode from 'vscode';
import type { BusyEnter } from '../protocol/settings.ts';

const key = 'busyEnter';
const changes = new vscode.EventEmitter<void>();

export const onDidChangeBusyEnter = changes.event;

export function getBusyEnter(globalState: vscode.Memento): BusyEnter {
  return globalState.get(key) === 'steer' ? 'steer' : 'queue';
}

export async function setBusyEnter(globalState: vscode.Memento, busyEnter: BusyEnter): Promise<void> {
  await globalState.update(key, busyEnter);
  changes.fire();
}
