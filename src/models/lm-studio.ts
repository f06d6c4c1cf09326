import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import { formatNumber } from '../protocol/numbers.ts';
import type { Endpoint } from './endpoints.ts';
import { explain, fatal } from './errors.ts';
import { callServer, enlargedContext, type Inspection, leastContext } from './local-server.ts';

const instance = z.object({ id: z.string(), config: z.object({ context_length: z.number() }) });
const listing = z.object({
  models: z.array(z.object({ key: z.string(), loaded_instances: z.array(instance) })),
});

/**
 * LM Studio may answer a prompt that outgrows its context with an empty reply, and only its own API tells how
 * large that context is. Gives `undefined` for any other server.
 */
export async function inspectLmStudio(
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
