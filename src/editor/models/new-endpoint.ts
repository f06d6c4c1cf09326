import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { type Endpoint, endpointApis, isBaseUrl, isEndpointName } from '../../models/endpoints.ts';
import { providers } from '../../models/providers.ts';
import { keyName } from '../../models/sources.ts';
import { plain } from '../plain.ts';
import { chooseFromServer } from './endpoint-flow.ts';
import { addEndpoint, configuredEndpoints } from './endpoint-setting.ts';
import { askKey } from './keys.ts';

export interface Preset {
  name: string;
  label: string;
  baseUrl: string;
}

export const presets: Preset[] = [
  { name: 'ollama', label: 'Ollama', baseUrl: 'http://127.0.0.1:11434/v1' },
  { name: 'lmstudio', label: 'LM Studio', baseUrl: 'http://127.0.0.1:1234/v1' },
  { name: 'llamacpp', label: 'llama.cpp', baseUrl: 'http://127.0.0.1:9931/v1' },
];

const apiLabels: Record<Endpoint['api'], string> = {
  'openai-chat': 'OpenAI Chat Completions',
  'openai-responses': 'OpenAI Responses',
  anthropic: 'Anthropic Messages',
  gemini: 'Google Gemini',
};

/** Sets up a local server, or without a preset any endpoint. It is saved only once a model is chosen. */
export async function setUpEndpoint(
  secrets: vscode.SecretStorage,
  preset?: Preset,
): Promise<string | undefined> {
  const title = preset?.label ?? t('Custom endpoint');
  const api = preset ? 'openai-chat' : await pickApi(title);
  if (!api) return undefined;
  let baseUrl = preset?.baseUrl;
  let prompt = t('The server’s base URL, with or without /v1.');
  for (;;) {
    baseUrl = await askBaseUrl(title, prompt, baseUrl);
    if (!baseUrl) return undefined;
    const same = configuredEndpoints().endpoints.find(
      (other) => other.baseUrl === baseUrl && other.api === api,
    );
    const endpoint = same ?? { name: freeName(preset?.name ?? new URL(baseUrl).hostname), api, baseUrl };
    const typedKey = preset ? '' : await askKey(endpoint, t('Leave this empty if the server needs no key.'));
    if (typedKey === undefined) return undefined;
    const chosen = await chooseFromServer(endpoint, typedKey || (await secrets.get(keyName(endpoint))));
    if (!chosen) return undefined;
    if ('unreachable' in chosen) {
      prompt = chosen.unreachable;
      continue;
    }
    if (chosen.key) await secrets.store(keyName(endpoint), chosen.key);
    if (!same) await addEndpoint(chosen.typed ? { ...endpoint, models: [{ id: chosen.id }] } : endpoint);
    return `${endpoint.name}/${chosen.id}`;
  }
}

async function pickApi(title: string): Promise<Endpoint['api'] | undefined> {
  const items = endpointApis.map((api) => ({ api, label: apiLabels[api] }));
  const placeHolder = t('Which API does the server speak? Most speak the first.');
  return (await vscode.window.showQuickPick(items, { title, placeHolder, ignoreFocusOut: true }))?.api;
}

async function askBaseUrl(
  title: string,
  prompt: string,
  value: string | undefined,
): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: plain(prompt),
    value,
    placeHolder: 'https://example.com/v1',
    ignoreFocusOut: true,
    validateInput: (text) =>
      isBaseUrl(text) ? undefined : t('Type an http:// or https:// address with no password or query.'),
  });
  return typed?.trim();
}

function freeName(wanted: string): string {
  const { endpoints, faults } = configuredEndpoints();
  const taken = new Set([...faults.keys(), ...[...endpoints, ...providers].map(({ name }) => name)]);
  let name = wanted;
  for (let number = 2; taken.has(name) || !isEndpointName(name); number++) name = `${wanted}-${number}`;
  return name;
}
