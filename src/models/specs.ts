import { baseUrls, type Endpoint, type EndpointModel } from './endpoints.ts';
import { inspectModel } from './inspect.ts';
import { listModels } from './listing.ts';
import type { ModelError } from './model.ts';
import { type ModelSpec, providers } from './providers.ts';
import { libraryApi } from './wire-formats.ts';

const assumedContext = 128_000;

/** A gateway that speaks a provider's own format usually serves that provider's models under their own ids. */
const providerOfApi: Partial<Record<Endpoint['api'], string>> = {
  'openai-responses': 'openai',
  anthropic: 'anthropic',
  gemini: 'google',
};

/** Turns off what would answer with another model, or needs state that the log does not keep. */
export function catalogueSpec(spec: ModelSpec): ModelSpec {
  const plain = { allowedFallbackModels: [], supportsMidConvoSystemMessages: false };
  // The catalogue does not know that this one refuses a thinking budget of 0.
  const levels = spec.id === 'gemini-2.5-pro' && { thinkingLevelMap: { off: null } };
  return { ...spec, ...levels, compat: { ...spec.compat, ...plain } };
}

/** Describes an endpoint's model from the settings, then its server, then the catalogue. */
export async function endpointSpec(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<{ spec: ModelSpec; contextWindow: number } | { error: ModelError }> {
  const configured = endpoint.models?.find((model) => model.id === id);
  const found = configured?.contextWindow ? undefined : await askServer(endpoint, key, id);
  if (found && 'error' in found) return { error: found.error };
  const model = { ...found?.model, ...configured };
  const { price } = model;
  const owner = providers.find(({ name }) => name === providerOfApi[endpoint.api]);
  const known = (await owner?.models())?.find((spec) => spec.id === id);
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
    api: libraryApi[endpoint.api],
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
): Promise<{ model: EndpointModel } | { error: ModelError } | undefined> {
  const listing = await listModels(endpoint, key);
  // A server need not list its models, but what one that is down would have said must not be guessed.
  if ('error' in listing) return listing.unreachable ? listing : undefined;
  const model = listing.models.find((listed) => listed.id === id);
  return model?.contextWindow ? { model } : inspectModel(endpoint, key, id);
}
