import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import { formatNumber } from '../protocol/numbers.ts';
import type { Endpoint } from './endpoints.ts';
import { explain, fatal } from './errors.ts';
import { callServer, enlargedContext, type Inspection, leastContext } from './local-server.ts';
import type { ModelError } from './model.ts';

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
export async function inspectOllama(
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
  return { model: { id, contextWindow: contextWindow || undefined, reasoning, images } };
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
