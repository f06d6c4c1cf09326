import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { isEndpoint, keyFault, type Source } from '../../models/sources.ts';
import { formatNumber } from '../../protocol/numbers.ts';
import { plain } from '../log.ts';

export interface ListedModel {
  id: string;
  name?: string;
  contextWindow?: number;
  /** US dollars for a million tokens. */
  cost?: { input: number; output: number };
}

/** Gives the id of the model that the user chooses. */
export async function pickListedModel(title: string, models: ListedModel[]): Promise<string | undefined> {
  const dollars = (amount: number) => formatNumber(amount, { style: 'currency', currency: 'USD' });
  const items = models.map(({ id, name, contextWindow, cost }) => {
    const facts = [
      name && id,
      contextWindow && t('{0} context', formatNumber(contextWindow, { notation: 'compact' })),
      cost &&
        cost.output > 0 &&
        t('{0} in, {1} out per million tokens', dollars(cost.input), dollars(cost.output)),
    ];
    return { id, label: plain(name ?? id), description: plain(facts.filter(Boolean).join(' · ')) };
  });
  const options = { title, placeHolder: t('Choose a model'), matchOnDescription: true, ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options))?.id;
}

/** Shows that Tiller is waiting for a server. */
export async function whileWaiting<T>(title: string, work: PromiseLike<T>): Promise<T> {
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: plain(title) },
    () => work,
  );
}

/** Stops a set-up with what went wrong. True if the user takes the action offered. */
export async function offer(message: string, action: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(plain(message), { modal: true }, action)) === action;
}

/** Gives the trimmed key, which may be empty, or `undefined` if the user backs out. */
export async function askKey(source: Source, prompt: string): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title: t('API key for {0}', isEndpoint(source) ? new URL(source.baseUrl).origin : source.label),
    prompt: plain(prompt),
    password: true,
    ignoreFocusOut: true,
    validateInput: keyFault,
  });
  return typed?.trim();
}
