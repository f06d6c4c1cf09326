import * as z from 'zod/mini';
import { explain, isWrongPath } from './errors.ts';
import { type HttpFailure, requestJson } from './http.ts';
import type { ModelError } from './model.ts';
import { catalogueOf } from './providers.ts';
import { baseUrls, type Endpoint, type EndpointModel, isCloud } from './sources.ts';
import { accessHeaders, libraryApi } from './wire-formats.ts';

const size = z.catch(z.optional(z.int().check(z.positive())), undefined);

// Each kind of server has its own name for the size of the context.
const listed = z.object({
  id: z.string(),
  context_length: size,
  context_window: size,
  max_context_length: size,
  max_input_tokens: size,
  max_model_len: size,
  meta: z.nullish(z.object({ n_ctx: size })),
});

const listedByGemini = z.object({
  name: z.string(),
  inputTokenLimit: size,
  supportedGenerationMethods: z.optional(z.array(z.string())),
});

const listing = z.union([
  z.object({ data: z.nullable(z.array(listed)) }),
  z.object({ models: z.array(listedByGemini) }),
]);

const paths = {
  'openai-chat': '/models',
  'openai-responses': '/models',
  anthropic: '/v1/models?limit=1000',
  gemini: '/models?pageSize=1000',
};

/** Asks an endpoint's server which models it has. */
export async function listModels(
  endpoint: Endpoint,
  key: string | undefined,
): Promise<{ models: EndpointModel[] } | { error: ModelError; unreachable: boolean }> {
  const { api } = endpoint;
  if (isCloud(api)) return { models: await catalogueOf(api) };
  const headers = accessHeaders(libraryApi[api], key);
  const signal = AbortSignal.timeout(10_000);
  const candidates = baseUrls(endpoint);
  let failure: HttpFailure = { status: 200, text: '' };
  for (const baseUrl of candidates) {
    const answer = await requestJson(baseUrl + paths[api], { headers, signal });
    if ('value' in answer) {
      const { data } = listing.safeParse(answer.value);
      if (data) return { models: toModels(data) };
    } else if (!isWrongPath((failure = answer.failure))) {
      break;
    }
  }
  return {
    error: explain(failure, { label: endpoint.name, baseUrl: candidates[0], key }),
    unreachable: !failure.status,
  };
}

function toModels(answer: z.infer<typeof listing>): EndpointModel[] {
  if ('data' in answer) {
    return (answer.data ?? []).map(({ id, meta, ...sizes }) => ({
      id,
      contextWindow: meta?.n_ctx ?? Object.values(sizes).find(Boolean),
    }));
  }
  return answer.models
    .filter((model) => model.supportedGenerationMethods?.includes('generateContent') ?? true)
    .map((model) => ({ id: model.name.replace(/^models\//, ''), contextWindow: model.inputTokenLimit }));
}
