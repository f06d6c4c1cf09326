import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { splitModelId } from '../../models/endpoints.ts';
import { providers } from '../../models/providers.ts';
import { isEndpoint, keyFault, keyName, type Source, sourceLabel } from '../../models/sources.ts';
import { plain } from '../plain.ts';
import { configuredEndpoints } from './endpoint-setting.ts';

/** The endpoints, then the providers that no endpoint hides. */
export function allSources(): Source[] {
  const { endpoints, faults } = configuredEndpoints();
  const isHidden = (name: string) => faults.has(name) || endpoints.some((endpoint) => endpoint.name === name);
  return [...endpoints, ...providers.filter(({ name }) => !isHidden(name))];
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

export async function setApiKey(secrets: vscode.SecretStorage, modelId = ''): Promise<void> {
  const sources = allSources();
  const source = sources.find(({ name }) => name === splitModelId(modelId)[0]) ?? (await pickSource(sources));
  if (!source) return;
  const key = await askKey(
    source,
    t('It is kept in the editor’s secret storage. Leave this empty to remove the stored key.'),
  );
  if (key) await secrets.store(keyName(source), key);
  else if (key === '') await secrets.delete(keyName(source));
}

async function pickSource(sources: Source[]): Promise<Source | undefined> {
  const items = sources.map((source) => ({
    label: sourceLabel(source),
    description: isEndpoint(source) ? source.baseUrl : undefined,
    source,
  }));
  return (
    await vscode.window.showQuickPick(items, { title: t('Set API Key'), placeHolder: t('Whose key is it?') })
  )?.source;
}
