import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import { formatNumber } from '../protocol/numbers.ts';
import { explain, fatal } from './errors.ts';
import { requestJson } from './http.ts';
import type { ModelError } from './model.ts';
import { baseUrls, type Endpoint, type EndpointModel, isCloud } from './sources.ts';
import { accessHeaders } from './wire-formats.ts';

/** Below this, the prompt, the tools and a file or two don't fit. */
export const leastContext = 16_384;
export const enlargedContext = 32_768;

export type ServerModel = EndpointModel & { sampling?: Record<string, number> };
type Inspection = { model: ServerModel } | { error: ModelError; canEnlarge: boolean };

/** Calls a path under the server's root, where its own API lies beside `/v1`. */
function callServer(endpoint: Endpoint, key: string | undefined, path: string, json?: object, seconds = 10) {
  const root = baseUrls(endpoint)[0].replace(/\/v1$/, '');
  const headers = accessHeaders('openai-completions', key);
  return requestJson(`${root}/${path}`, { headers, json, signal: AbortSignal.timeout(seconds * 1000) });
}

/** Asks the servers whose list of models leaves out the context's size. Gives `undefined` for any other. */
export async function inspectModel(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<Inspection | undefined> {
  if (isCloud(endpoint.api)) return undefined;
  return (await inspectOllama(endpoint, key, id)) ?? inspectLmStudio(endpoint, key, id);
}

const shown = z.object({
  capabilities: z.array(z.string()),
  parameters: z.optional(z.string()),
  model_info: z.nullish(z.record(z.string(), z.unknown())),
});
const running = z.object({
  models: z.array(z.object({ name: z.string(), context_length: z.optional(z.number()) })),
});

/**
 * Ollama cuts a prompt that outgrows its context and says nothing, and only its own API tells how large that
 * context is. Gives `undefined` for any other server.
 */
async function inspectOllama(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<Inspection | undefined> {
  const call = async (path: string, json?: object, seconds?: number) => {
    const answer = await callServer(endpoint, key, `api/${path}`, json, seconds);
    return 'value' in answer ? answer.value : undefined;
  };
  const { data } = shown.safeParse(await call('show', { model: id }));
  if (!data) return undefined;
  if (!data.capabilities.includes('tools')) {
    const message = t(
      '{0} can’t call tools, which Tiller needs; choose a model that Ollama lists under "tools".',
      id,
    );
    return { error: fatal(message, 'select-model'), canEnlarge: false };
  }

  const trained = Number(
    Object.entries(data.model_info ?? {}).find(([name]) => /^[^.]+\.context_length$/.test(name))?.[1],
  );
  let contextWindow = Number(/^num_ctx\s+(\d+)/m.exec(data.parameters ?? '')?.[1]);
  if (!contextWindow) {
    // The server's default shows only once the model is loaded, which a request with no prompt does.
    await call('generate', { model: id, stream: false }, 300);
    const loaded = running.safeParse(await call('ps')).data?.models;
    contextWindow = loaded?.find(({ name }) => name === id || name === `${id}:latest`)?.context_length ?? 0;
  }
  contextWindow = Math.min(contextWindow || trained, trained || Infinity);

  if (contextWindow < leastContext) {
    const canEnlarge = !(trained < leastContext);
    const message = canEnlarge
      ? t(
          'Ollama runs {0} with a context of {1} tokens and would silently cut the conversation; restart it with OLLAMA_CONTEXT_LENGTH={2} or more.',
          id,
          formatNumber(contextWindow),
          enlargedContext,
        )
      : t(
          '{0} has a context of only {1} tokens; choose a model with at least {2}.',
          id,
          formatNumber(contextWindow),
          formatNumber(leastContext),
        );
    return { error: fatal(message, 'select-model'), canEnlarge };
  }
  const [reasoning, images] = [data.capabilities.includes('thinking'), data.capabilities.includes('vision')];
  return {
    model: {
      id,
      contextWindow: contextWindow || undefined,
      reasoning,
      images,
      sampling: samplingOf(data.parameters),
    },
  };
}

/** For a model whose size is in the settings. Other servers are not asked: they would be sent a stray request. */
export async function ollamaSampling(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<ServerModel['sampling']> {
  if (!/ollama|:11434\b/i.test(`${endpoint.name} ${endpoint.baseUrl}`)) return undefined;
  const answer = await callServer(endpoint, key, 'api/show', { model: id });
  const data = 'value' in answer ? shown.safeParse(answer.value).data : undefined;
  return data && samplingOf(data.parameters);
}

/** Ollama's OpenAI route puts 1.0 for either if it is not sent. The fallbacks are those of its own route. */
function samplingOf(parameters = ''): Record<string, number> {
  const read = (name: string) => new RegExp(`^${name}\\s+([\\d.]+)`, 'm').exec(parameters)?.[1];
  return { temperature: Number(read('temperature') ?? 0.8), top_p: Number(read('top_p') ?? 0.9) };
}

/** Makes a variant of a model with a larger context. It shares the weights, so it takes no room. */
export async function enlargeContext(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<{ id: string } | { error: ModelError }> {
  const model = `${id}-32k`;
  const json = { model, from: id, parameters: { num_ctx: enlargedContext }, stream: false };
  const answer = await callServer(endpoint, key, 'api/create', json, 60);
  if ('value' in answer) return { id: model };
  return { error: explain(answer.failure, { label: endpoint.name, baseUrl: endpoint.baseUrl, key }) };
}

const instance = z.object({ id: z.string(), config: z.object({ context_length: z.number() }) });
const listing = z.object({
  models: z.array(z.object({ key: z.string(), loaded_instances: z.array(instance) })),
});

/**
 * LM Studio may answer a prompt that outgrows its context with an empty reply, and only its own API tells how
 * large that context is. Gives `undefined` for any other server.
 */
async function inspectLmStudio(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<Inspection | undefined> {
  async function loadedInstances() {
    const answer = await callServer(endpoint, key, 'api/v1/models');
    const models = 'value' in answer ? listing.safeParse(answer.value).data?.models : undefined;
    const named = models?.flatMap((model) => model.loaded_instances).find((loaded) => loaded.id === id);
    return named ? [named] : models?.find((model) => model.key === id)?.loaded_instances;
  }

  let instances = await loadedInstances();
  if (instances?.length === 0) {
    // A model that is loaded for a request, unlike one loaded by command, is unloaded again when idle.
    const json = { model: id, messages: [{ role: 'user', content: 'Hi' }], max_tokens: 1 };
    const answer = await callServer(endpoint, key, 'v1/chat/completions', json, 300);
    if ('failure' in answer) {
      const destination = { label: endpoint.name, baseUrl: endpoint.baseUrl, key };
      return { error: explain(answer.failure, destination), canEnlarge: false };
    }
    instances = await loadedInstances();
  }
  const contextWindow = instances?.[0]?.config.context_length;
  if (!contextWindow) return undefined;
  if (contextWindow >= leastContext) return { model: { id, contextWindow } };
  const message = t(
    'LM Studio runs {0} with a context of only {1} tokens; load it there with {2} or more.',
    id,
    formatNumber(contextWindow),
    formatNumber(enlargedContext),
  );
  return { error: fatal(message, 'select-model'), canEnlarge: false };
}
