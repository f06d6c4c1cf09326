import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { listModels } from '../../models/listing.ts';
import { enlargeContext, enlargedContext, inspectModel } from '../../models/local-servers.ts';
import { providers } from '../../models/providers.ts';
import {
  type Endpoint,
  endpointApis,
  isBaseUrl,
  isEndpointName,
  keyName,
  readEndpoints,
} from '../../models/sources.ts';
import { formatNumber } from '../../protocol/numbers.ts';
import { plain } from '../log.ts';
import { askKey, offer, pickListedModel, whileWaiting } from './dialogs.ts';

function entries(): unknown[] {
  const setting = vscode.workspace.getConfiguration('tiller').get('endpoints');
  return Array.isArray(setting) ? setting : [];
}

export function configuredEndpoints(): ReturnType<typeof readEndpoints> {
  return readEndpoints(entries());
}

/** The other entries stay as the user wrote them, faulty ones too. */
async function addEndpoint(endpoint: Endpoint): Promise<void> {
  await vscode.workspace
    .getConfiguration('tiller')
    .update('endpoints', [...entries(), endpoint], vscode.ConfigurationTarget.Global);
}

export async function openEndpointSetting(): Promise<undefined> {
  await vscode.commands.executeCommand('workbench.action.openSettings', 'tiller.endpoints');
  return undefined;
}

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

/** The model that the user chose, and the key that it took. Nothing is stored yet. */
export interface ChosenModel {
  id: string;
  key: string | undefined;
  /** The server did not list it. */
  typed?: boolean;
}

/** Lists an endpoint's models, asking for a key if the server wants one. `undefined` is backing out. */
export async function chooseFromServer(
  endpoint: Endpoint,
  key: string | undefined,
): Promise<ChosenModel | { unreachable: string } | undefined> {
  const listing = await whileWaiting(
    t('Asking {0} for its models…', endpoint.name),
    listModels(endpoint, key),
  );
  if ('error' in listing) {
    const { message, remedy } = listing.error;
    if (listing.unreachable) return { unreachable: message };
    if (remedy === 'set-api-key') {
      const typed = await askKey(endpoint, message);
      return typed ? chooseFromServer(endpoint, typed) : undefined;
    }
    const id = await vscode.window.showInputBox({
      title: t('{0} did not list its models', endpoint.name),
      prompt: plain(t('{0} If the address is right, type the id of a model.', message)),
      ignoreFocusOut: true,
    });
    return id?.trim() ? { id: id.trim(), key, typed: true } : undefined;
  }
  if (listing.models.length === 0) {
    const again = await offer(
      t('{0} has no models yet; download or load one there.', endpoint.name),
      t('Try Again'),
    );
    return again ? chooseFromServer(endpoint, key) : undefined;
  }
  for (;;) {
    const listed = await pickListedModel(endpoint.name, listing.models);
    if (!listed) return undefined;
    const id = await checkModel(endpoint, key, listed);
    if (id) return { id, key };
  }
}

/** Gives the id of a model that can do the work: this one, or a variant that the user had Ollama make. */
export async function checkModel(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<string | undefined> {
  const found = await whileWaiting(t('Checking {0}…', id), inspectModel(endpoint, key, id));
  if (!found || 'model' in found) return id;
  let { error } = found;
  if (found.canEnlarge) {
    const action = t('Make a Variant with {0} Tokens', formatNumber(enlargedContext));
    if (!(await offer(error.message, action))) return undefined;
    const made = await whileWaiting(t('Making a variant of {0}…', id), enlargeContext(endpoint, key, id));
    if ('id' in made) return made.id;
    error = made.error;
  }
  await vscode.window.showWarningMessage(plain(error.message), { modal: true });
  return undefined;
}
