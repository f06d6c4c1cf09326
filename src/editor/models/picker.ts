import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { type Provider, providers } from '../../models/providers.ts';
import {
  type Endpoint,
  isCloud,
  isEndpoint,
  keyName,
  type Source,
  sourceLabel,
  splitModelId,
} from '../../models/sources.ts';
import { agentChoices } from '../agents.ts';
import { askKey, changeKey, offer, pickListedModel, whileWaiting } from './dialogs.ts';
import { type EditorChat, editorModelId } from './editor-model.ts';
import {
  checkModel,
  chooseFromServer,
  configuredEndpoints,
  editEndpoint,
  openEndpointSetting,
  presets,
  setUpEndpoint,
} from './endpoints.ts';

export type ModelKind = 'editor' | 'provider' | 'local' | 'endpoint' | 'agent';

/** Nothing is contacted until `choose` is called. */
interface Choice extends vscode.QuickPickItem {
  choose?: () => Promise<string | undefined>;
}

const recentKey = 'recentModels';
const recentCount = 5;

export async function pickModel(
  context: vscode.ExtensionContext,
  kind?: ModelKind,
): Promise<string | undefined> {
  const recent = context.globalState.get<string[]>(recentKey, []);
  const items = choices(context.secrets, recent, kind);
  const usable = items.filter(({ choose }) => choose);
  const options = {
    title: t('Select Model'),
    placeHolder: t('Choose a model, or where to get one'),
    matchOnDescription: true,
  };
  const skipsList = (kind === 'editor' || kind === 'endpoint') && usable.length === 1;
  const id = await (skipsList ? usable[0] : await vscode.window.showQuickPick(items, options))?.choose?.();
  if (id) await context.globalState.update(recentKey, [...new Set([id, ...recent])].slice(0, recentCount));
  return id;
}

function choices(secrets: vscode.SecretStorage, recent: string[], only?: ModelKind): Choice[] {
  const sources = allSources();
  const agents = agentChoices();
  const names = new Set(['editor', ...sources.map(({ name }) => name)]);
  const stillThere = (id: string) =>
    names.has(splitModelId(id)[0]) || agents.some(({ label }) => label === id);
  const presetChoices = (cloud: boolean) =>
    presets
      .filter(({ api }) => isCloud(api) === cloud)
      .map((preset) => ({ label: `${preset.label}…`, choose: () => setUpEndpoint(secrets, preset) }));
  const sections: [kind: ModelKind | 'recent', label: string, choices: Choice[]][] = [
    [
      'recent',
      t('Recently used'),
      recent.filter(stillThere).map((id) => ({ label: id, choose: async () => id })),
    ],
    ['endpoint', t('Endpoints'), endpointChoices(secrets)],
    [
      'editor',
      t('No key needed'),
      [
        {
          label: t('The editor’s models…'),
          description: t('GitHub Copilot and other extensions'),
          choose: pickEditorModel,
        },
      ],
    ],
    ['local', t('Local servers'), presetChoices(false)],
    [
      'provider',
      t('With an API key'),
      [
        ...sources.flatMap((source) =>
          isEndpoint(source)
            ? []
            : { label: `${source.label}…`, choose: () => pickProviderModel(secrets, source) },
        ),
        ...presetChoices(true),
      ],
    ],
    ['agent', t('Outside agents'), agents],
  ];
  return sections
    .filter(([kind]) => !only || kind === only)
    .flatMap(([, label, items]) => [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items]);
}

function endpointChoices(secrets: vscode.SecretStorage): Choice[] {
  const { endpoints, faults } = configuredEndpoints();
  const configured = endpoints.flatMap((endpoint): Choice | Choice[] => {
    const { name, baseUrl: description, models } = endpoint;
    if (!models?.length)
      return { label: `${name}…`, description, choose: () => pickEndpointModel(secrets, endpoint) };
    return models.map(({ id }) => ({
      label: `${name}/${id}`,
      description,
      async choose() {
        const checked = await checkModel(endpoint, await secrets.get(keyName(endpoint)), id);
        return checked && `${name}/${checked}`;
      },
    }));
  });
  const faulty = [...faults].map(([name, detail]) => ({
    label: `$(warning) ${name}`,
    detail,
    choose: openEndpointSetting,
  }));
  const existing = [...configured, ...faulty];
  return [
    ...existing,
    { label: t('Custom endpoint…'), choose: () => setUpEndpoint(secrets) },
    ...(existing.length > 0
      ? [{ label: t('Edit or remove an endpoint…'), choose: () => editEndpoint(secrets) }]
      : []),
  ];
}

async function pickEndpointModel(
  secrets: vscode.SecretStorage,
  endpoint: Endpoint,
): Promise<string | undefined> {
  const stored = await secrets.get(keyName(endpoint));
  const chosen = await chooseFromServer(endpoint, stored);
  if (!chosen) return undefined;
  if ('unreachable' in chosen)
    return (await offer(chosen.unreachable, t('Open Settings'))) ? openEndpointSetting() : undefined;
  if (chosen.key && chosen.key !== stored) await secrets.store(keyName(endpoint), chosen.key);
  return `${endpoint.name}/${chosen.id}`;
}

async function pickProviderModel(
  secrets: vscode.SecretStorage,
  provider: Provider,
): Promise<string | undefined> {
  if (!(await secrets.get(keyName(provider)))) {
    const key = await askKey(provider, t('It is kept in the editor’s secret storage.'));
    if (!key) return undefined;
    await secrets.store(keyName(provider), key);
  }
  const id = await pickListedModel(provider.label, await provider.models());
  return id && `${provider.name}/${id}`;
}

async function pickEditorModel(): Promise<string | undefined> {
  const chats: EditorChat[] = await whileWaiting(
    t('Asking the editor for its models…'),
    vscode.lm.selectChatModels(),
  );
  const models = chats
    .filter(({ capabilities }) => capabilities?.supportsToolCalling !== false)
    .map((chat) => ({ id: editorModelId(chat), name: chat.name, contextWindow: chat.maxInputTokens }));
  if (models.length > 0) return pickListedModel(t('The editor’s models'), models);
  const message = t(
    'The editor offers no model that can call tools; sign in to GitHub Copilot, or install an extension that provides one.',
  );
  return (await offer(message, t('Try Again'))) ? pickEditorModel() : undefined;
}

/** The endpoints, then the providers that no endpoint hides. */
function allSources(): Source[] {
  const { endpoints, faults } = configuredEndpoints();
  const isHidden = (name: string) => faults.has(name) || endpoints.some((endpoint) => endpoint.name === name);
  return [...endpoints, ...providers.filter(({ name }) => !isHidden(name))];
}

export async function setApiKey(secrets: vscode.SecretStorage, modelId = ''): Promise<void> {
  const sources = allSources();
  const source = sources.find(({ name }) => name === splitModelId(modelId)[0]) ?? (await pickSource(sources));
  if (source) await changeKey(secrets, source);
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
