import * as vscode from 'vscode';
import { messageOf, Refusal } from '../protocol/errors.ts';
import { logError } from './log.ts';
import { plain } from './plain.ts';

/** For what fails outside the panel, which has its own notes. */
export function reportFailure(error: unknown): void {
  if (!(error instanceof Refusal)) logError(error);
  const show = error instanceof Refusal ? vscode.window.showWarningMessage : vscode.window.showErrorMessage;
  void show(plain(messageOf(error)));
}
