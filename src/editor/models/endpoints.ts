import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { listModels } from '../../models/listing.ts';
import { enlargeContext, enlargedContext, inspectModel } from '../../models/local-servers.ts';
import { providers } from '../../models/providers.ts';
import {
  type Endpoint,
  entryName,
  isBaseUrl,
  isCloud,
  isEndpointName,
  keyName,
  readEndpoints,
} from '../../models/sources.ts';
import { formatNumber } from '../../protocol/numbers.ts';
import { plain } from '../log.ts';
import { openSettings } from '../settings-scope.ts';
import { askKey, changeKey, offer, pickListedModel, whileWaiting } from './dialogs.ts';

function entries(): unknown[] {
  const setting = vscode.workspace.getConfiguration('tiller').get('endpoints');
  return Array.isArray(setting) ? setting : [];
}

export function configuredEndpoints(): ReturnType<typeof readEndpoints> {
  return readEndpoints(entries());
}

/** Callers leave the other entries as the user wrote them, faulty ones too. */
async function saveEntries(all: unknown[]): Promise<void> {
  await vscode.workspace
    .getConfiguration('tiller')
    .update('endpoints', all, vscode.ConfigurationTarget.Global);
}

export function openEndpointSetting(): Promise<undefined> {
  return openSettings('tiller.endpoints');
}

export interface Preset {
  name: string;
  label: string;
  api: Endpoint['api'];
  baseUrl?: string;
  /** Where each user's address is different. */
  example?: string;
}

export const presets: Preset[] = [
  { name: 'ollama', label: 'Ollama', api: 'openai-chat', baseUrl: 'http://127.0.0.1:11434/v1' },
  { name: 'lmstudio', label: 'LM Studio', api: 'openai-chat', baseUrl: 'http://127.0.0.1:1234/v1' },
  { name: 'llamacpp', label: 'llama.cpp', api: 'openai-chat', baseUrl: 'http://127.0.0.1:9931/v1' },
  { name: 'azure', label: 'Azure OpenAI', api: 'azure', example: 'https://<resource>.openai.azure.com' },
  {
    name: 'bedrock',
    label: 'Amazon Bedrock',
    api: 'bedrock',
    baseUrl: 'https://bedrock-runtime.us-east-1.amazonaws.com',
  },
  { name: 'vertex', label: 'Google Vertex AI', api: 'vertex', baseUrl: 'https://aiplatform.googleapis.com' },
];

const customApis = [
  { api: 'openai-chat', label: 'OpenAI Chat Completions' },
  { api: 'openai-responses', label: 'OpenAI Responses' },
  { api: 'anthropic', label: 'Anthropic Messages' },
  { api: 'gemini', label: 'Google Gemini' },
] as const;

/** Sets up a local server, a cloud, or without a preset any endpoint. It is saved only once a model is chosen. */
export async function setUpEndpoint(
  secrets: vscode.SecretStorage,
  preset?: Preset,
): Promise<string | undefined> {
  const title = preset?.label ?? t('Custom endpoint');
  const api = preset?.api ?? (await pickApi(title));
  if (!api) return undefined;
  let baseUrl = preset?.baseUrl;
  let prompt = t('The server’s base URL, with or without /v1.');
  for (;;) {
    baseUrl = await askBaseUrl(title, prompt, baseUrl, preset?.example);
    if (!baseUrl) return undefined;
    const same = configuredEndpoints().endpoints.find(
      (other) => other.baseUrl === baseUrl && other.api === api,
    );
    const endpoint = same ?? { name: freeName(preset?.name ?? new URL(baseUrl).hostname), api, baseUrl };
    const keyPrompt = isCloud(api)
      ? t('It is kept in the editor’s secret storage.')
      : t('Leave this empty if the server needs no key.');
    const typedKey = preset && !isCloud(api) ? '' : await askKey(endpoint, keyPrompt);
    if (typedKey === undefined) return undefined;
    const chosen = await chooseFromServer(endpoint, typedKey || (await secrets.get(keyName(endpoint))));
    if (!chosen) return undefined;
    if ('unreachable' in chosen) {
      prompt = chosen.unreachable;
      continue;
    }
    if (chosen.key) await secrets.store(keyName(endpoint), chosen.key);
    if (!same)
      await saveEntries([
        ...entries(),
        chosen.typed ? { ...endpoint, models: [{ id: chosen.id }] } : endpoint,
      ]);
    return `${endpoint.name}/${chosen.id}`;
  }
}

/** Lets the user change or remove an endpoint. It chooses no model. */
export async function editEndpoint(secrets: vscode.SecretStorage): Promise<undefined> {
  const { endpoints, faults } = configuredEndpoints();
  const items = [
    ...endpoints.map((endpoint) => ({ label: endpoint.name, description: endpoint.baseUrl, endpoint })),
    ...[...faults].map(([label, detail]) => ({ label, detail, endpoint: undefined })),
  ];
  const chosen = await vscode.window.showQuickPick(items, { title: t('Endpoints') });
  if (!chosen) return undefined;
  const { label: name, endpoint } = chosen;
  const actions = [
    ...(endpoint
      ? [
          { label: t('Change Address…'), run: () => changeAddress(secrets, endpoint) },
          { label: t('Set API Key'), run: () => changeKey(secrets, endpoint) },
        ]
      : []),
    { label: t('Open Settings'), run: openEndpointSetting },
    { label: t('Remove Endpoint'), run: () => removeEndpoint(secrets, name, endpoint) },
  ];
  await (await vscode.window.showQuickPick(actions, { title: name }))?.run();
  return undefined;
}

/** A key belongs to the origin that it was given for, so it does not follow to another. */
async function changeAddress(secrets: vscode.SecretStorage, endpoint: Endpoint): Promise<void> {
  const baseUrl = await askBaseUrl(
    endpoint.name,
    t('The server’s base URL, with or without /v1.'),
    endpoint.baseUrl,
  );
  if (!baseUrl) return;
  const moved = { ...endpoint, baseUrl };
  const losesKey = keyName(moved) !== keyName(endpoint) && !!(await secrets.get(keyName(endpoint)));
  const key = losesKey ? await askKey(moved, t('Leave this empty if the server needs no key.')) : '';
  if (key === undefined) return;
  await saveEntries(
    entries().map((entry) =>
      entryName(entry) === endpoint.name ? { ...(entry as object), baseUrl } : entry,
    ),
  );
  if (key) await secrets.store(keyName(moved), key);
  if (losesKey) await secrets.delete(keyName(endpoint));
}

async function removeEndpoint(
  secrets: vscode.SecretStorage,
  name: string,
  endpoint?: Endpoint,
): Promise<void> {
  if (!(await offer(t('Remove the endpoint "{0}" and its stored key?', name), t('Remove Endpoint')))) return;
  await saveEntries(entries().filter((entry) => entryName(entry) !== name));
  if (endpoint) await secrets.delete(keyName(endpoint));
  const configuration = vscode.workspace.getConfiguration('tiller');
  if (String(configuration.get('model')).startsWith(`${name}/`))
    await configuration.update('model', undefined, vscode.ConfigurationTarget.Global);
}

async function pickApi(title: string): Promise<Endpoint['api'] | undefined> {
  const placeHolder = t('Which API does the server speak? Most speak the first.');
  return (await vscode.window.showQuickPick(customApis, { title, placeHolder, ignoreFocusOut: true }))?.api;
}

async function askBaseUrl(
  title: string,
  prompt: string,
  value: string | undefined,
  placeHolder = 'https://example.com/v1',
): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: plain(prompt),
    value,
    placeHolder,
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
    const listed = await pickListedModel(endpoint.name, listing.models, isCloud(endpoint.api));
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
