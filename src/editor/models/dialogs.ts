import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { isEndpoint, keyFault, keyName, type Source } from '../../models/sources.ts';
import { formatNumber } from '../../protocol/numbers.ts';
import { plain } from '../log.ts';

export interface ListedModel {
  id: string;
  name?: string;
  contextWindow?: number;
  /** US dollars for a million tokens. */
  cost?: { input: number; output: number };
}

/** Gives the id of the model that the user chooses, or types if the list may lack it. */
export async function pickListedModel(
  title: string,
  models: ListedModel[],
  mayLack = false,
): Promise<string | undefined> {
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
  const other = { id: '', label: t('Another model or deployment…'), description: '', alwaysShow: true };
  const chosen = await vscode.window.showQuickPick(mayLack ? [...items, other] : items, options);
  if (chosen !== other) return chosen?.id;
  return (
    await vscode.window.showInputBox({ title, prompt: t('Type its id.'), ignoreFocusOut: true })
  )?.trim();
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

export async function changeKey(secrets: vscode.SecretStorage, source: Source): Promise<void> {
  const key = await askKey(
    source,
    t('It is kept in the editor’s secret storage. Leave this empty to remove the stored key.'),
  );
  if (key) await secrets.store(keyName(source), key);
  else if (key === '') await secrets.delete(keyName(source));
}
