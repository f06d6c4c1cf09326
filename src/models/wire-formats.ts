import type { Api, ProviderStreams } from '@earendil-works/pi-ai';
import type { Endpoint } from './sources.ts';

export type StreamReply = ProviderStreams['streamSimple'];

/** The library's name for each `api` of an endpoint. */
export const libraryApi: Record<Endpoint['api'], Api> = {
  'openai-chat': 'openai-completions',
  'openai-responses': 'openai-responses',
  anthropic: 'anthropic-messages',
  gemini: 'google-generative-ai',
};

/** Each brings its provider's SDK, so only the one in use is loaded. */
export async function loadWireFormat(api: Api): Promise<StreamReply> {
  const streamReply = (await importApi(api)).streamSimple;
  return api === 'google-generative-ai' ? withoutVertex(streamReply) : streamReply;
}

/** Google's SDK turns to another API if these are set as it starts a request, and has no option against it. */
function withoutVertex(streamReply: StreamReply): StreamReply {
  return (...request) => {
    const set = ['GOOGLE_GENAI_USE_VERTEXAI', 'GOOGLE_GENAI_USE_ENTERPRISE'].filter(
      (name) => name in process.env,
    );
    const values = Object.fromEntries(set.map((name) => [name, process.env[name]]));
    for (const name of set) delete process.env[name];
    try {
      return streamReply(...request);
    } finally {
      Object.assign(process.env, values);
    }
  };
}

function importApi(api: Api) {
  switch (api) {
    case 'anthropic-messages':
      return import('@earendil-works/pi-ai/api/anthropic-messages');
    case 'google-generative-ai':
      return import('@earendil-works/pi-ai/api/google-generative-ai');
    case 'mistral-conversations':
      return import('@earendil-works/pi-ai/api/mistral-conversations');
    case 'openai-responses':
      return import('@earendil-works/pi-ai/api/openai-responses');
    default:
      return import('@earendil-works/pi-ai/api/openai-completions');
  }
}

/** The key in the header that this format uses, and what else the format requires of every request. */
export function accessHeaders(api: Api, key: string | undefined): Record<string, string> {
  if (api === 'anthropic-messages')
    return { 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) };
  if (!key) return {};
  return api === 'google-generative-ai' ? { 'x-goog-api-key': key } : { authorization: `Bearer ${key}` };
}
