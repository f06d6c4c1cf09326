import { t } from '@vscode/l10n';
import { fatal } from './errors.ts';
import { listModels } from './listing.ts';
import { inspectModel, ollamaSampling, type ServerModel } from './local-servers.ts';
import type { ModelError, ResolveModel } from './model.ts';
import { catalogueOf, type ModelSpec } from './providers.ts';
import { SafeModel } from './safeguards.ts';
import { ServedModel } from './served-model.ts';
import {
  baseUrls,
  type Endpoint,
  findSource,
  isCloud,
  isEndpoint,
  keyFault,
  keyName,
  sourceLabel,
  splitModelId,
} from './sources.ts';
import { libraryApi, loadWireFormat } from './wire-formats.ts';

/** Loads the code that a first request to this model would wait for. It reads no key and contacts nobody. */
export async function preloadServedModel(id: string, endpointsSetting: unknown): Promise<void> {
  const [name, modelId] = splitModelId(id);
  const source = findSource(name, endpointsSetting);
  if ('error' in source) return;
  const api = isEndpoint(source)
    ? libraryApi[source.api]
    : (await source.models()).find((model) => model.id === modelId)?.api;
  if (api) await loadWireFormat(api);
  // Node loads its own web classes on first use too.
  await new Response('').text();
}

/** Finds the model of an endpoint or a provider. `readKey` is the only place that a key comes from. */
export async function resolveServedModel(
  id: string,
  endpointsSetting: unknown,
  readKey: (name: string) => PromiseLike<string | undefined>,
): ReturnType<ResolveModel> {
  const [name, modelId] = splitModelId(id);
  if (!modelId)
    return {
      error: fatal(t('"{0}" is not of the form <endpoint or provider>/<model>.', id), 'select-model'),
    };
  const source = findSource(name, endpointsSetting);
  if ('error' in source) return source;
  const label = sourceLabel(source);
  const key = (await readKey(keyName(source)))?.trim() || undefined;
  const fault = key && keyFault(key);
  if (fault) return { error: fatal(fault, 'set-api-key') };

  if (isEndpoint(source)) {
    const found = await endpointSpec(source, key, modelId);
    if ('error' in found) return found;
    const streamReply = await loadWireFormat(found.spec.api);
    const model = new ServedModel({
      id,
      label,
      key,
      ...found,
      otherBaseUrl: baseUrls(source)[1],
      streamReply,
    });
    return { model: new SafeModel(model, source.silenceSeconds) };
  }
  const spec = (await source.models()).find((model) => model.id === modelId);
  if (!spec) return { error: fatal(t('{0} had no model named "{1}".', label, modelId), 'select-model') };
  if (!key) return { error: fatal(t('{0} needed an API key.', label), 'set-api-key') };
  const { api, contextWindow } = spec;
  const streamReply = await loadWireFormat(api);
  const model = new ServedModel({ id, label, key, spec: catalogueSpec(spec), contextWindow, streamReply });
  return { model: new SafeModel(model) };
}

const assumedContext = 128_000;

/** Turns off what would answer with another model, or needs state that the log does not keep. */
export function catalogueSpec(spec: ModelSpec): ModelSpec {
  const plain = { allowedFallbackModels: [], supportsMidConvoSystemMessages: false };
  // The catalogue does not know that this one refuses a thinking budget of 0.
  const levels = spec.id === 'gemini-2.5-pro' && { thinkingLevelMap: { off: null } };
  // OpenRouter sets credit aside for the whole of the limit.
  const limit = spec.provider === 'openrouter' && { maxTokens: Math.min(spec.maxTokens, 32_000) };
  return { ...spec, ...levels, ...limit, compat: { ...spec.compat, ...plain } };
}

/** Describes an endpoint's model from the settings, then its server, then the catalogue. */
async function endpointSpec(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<{ spec: ModelSpec; contextWindow: number } | { error: ModelError }> {
  const configured = endpoint.models?.find((model) => model.id === id);
  const found =
    configured?.contextWindow || isCloud(endpoint.api) ? undefined : await askServer(endpoint, key, id);
  if (found && 'error' in found) return { error: found.error };
  const model = { ...found?.model, ...configured };
  const { price } = model;
  const known = (await catalogueOf(endpoint.api)).find((spec) => spec.id === id);
  const samplingParams = found
    ? found.model.sampling
    : configured?.contextWindow
      ? await ollamaSampling(endpoint, key, id)
      : undefined;
  const contextWindow = model.contextWindow ?? known?.contextWindow ?? assumedContext;
  // Anthropic's format requires a limit. For the others, 0 leaves it to the server.
  const requiredLimit = endpoint.api === 'anthropic' ? Math.min(32_000, Math.ceil(contextWindow / 4)) : 0;
  const spec: ModelSpec = {
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    // Ollama and LM Studio document only this name for the output limit.
    compat: { supportsStore: false, supportsEagerToolInputStreaming: false, maxTokensField: 'max_tokens' },
    // Ollama and llama.cpp think unless they are told not to.
    ...(endpoint.api === 'openai-chat' && { thinkingLevelMap: { off: 'none' } }),
    ...(known && catalogueSpec(known)),
    ...(price && { cost: { cacheRead: price.input, cacheWrite: price.input, ...price } }),
    id,
    name: id,
    // Azure serves some models on the chat API only.
    api: known?.api ?? libraryApi[endpoint.api],
    ...(samplingParams && { samplingParams }),
    // The library changes its ways for providers that it knows by name.
    provider: 'endpoint',
    baseUrl: baseUrls(endpoint)[0],
    reasoning: model.reasoning ?? known?.reasoning ?? false,
    input: model.images === false ? ['text'] : ['text', 'image'],
    // The library keeps 4,096 tokens spare, which in a small context would leave none for the reply.
    contextWindow: known ? contextWindow : 0,
    maxTokens: model.maxTokens ?? known?.maxTokens ?? requiredLimit,
  };
  return { spec, contextWindow };
}

async function askServer(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<{ model: ServerModel } | { error: ModelError } | undefined> {
  const listing = await listModels(endpoint, key);
  // A server need not list its models, but what one that is down would have said must not be guessed.
  if ('error' in listing) return listing.unreachable ? listing : undefined;
  const model = listing.models.find((listed) => listed.id === id);
  return model?.contextWindow ? { model } : inspectModel(endpoint, key, id);
}
