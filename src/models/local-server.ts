import { baseUrls, type Endpoint, type EndpointModel } from './endpoints.ts';
import { requestJson } from './http.ts';
import type { ModelError } from './model.ts';
import { accessHeaders } from './wire-formats.ts';

/** Below this, the prompt, the tools and a file or two don't fit. */
export const leastContext = 16_384;
export const enlargedContext = 32_768;

export type Inspection = { model: EndpointModel } | { error: ModelError; canEnlarge: boolean };

/** Calls a path under the server's root, where its own API lies beside `/v1`. */
export function callServer(
  endpoint: Endpoint,
  key: string | undefined,
  path: string,
  json?: object,
  seconds = 10,
) {
  const root = baseUrls(endpoint)[0].replace(/\/v1$/, '');
  const headers = accessHeaders('openai-completions', key);
  return requestJson(`${root}/${path}`, { headers, json, signal: AbortSignal.timeout(seconds * 1000) });
}
