import type { Api, ProviderStreams, StreamOptions } from '@earendil-works/pi-ai';
import type { ModelSpec } from './providers.ts';
import type { Endpoint } from './sources.ts';

export type StreamReply = ProviderStreams['streamSimple'];

/** The library's name for each `api` of an endpoint. */
export const libraryApi: Record<Endpoint['api'], Api> = {
  'openai-chat': 'openai-completions',
  'openai-responses': 'openai-responses',
  anthropic: 'anthropic-messages',
  gemini: 'google-generative-ai',
  azure: 'azure-openai-responses',
  bedrock: 'bedrock-converse-stream',
  vertex: 'google-vertex',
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
    case 'azure-openai-responses':
      return import('@earendil-works/pi-ai/api/azure-openai-responses');
    case 'bedrock-converse-stream':
      return import('@earendil-works/pi-ai/api/bedrock-converse-stream');
    case 'google-vertex':
      return import('@earendil-works/pi-ai/api/google-vertex');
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
  if (api === 'azure-openai-responses') return { 'api-key': key };
  return api.startsWith('google-') ? { 'x-goog-api-key': key } : { authorization: `Bearer ${key}` };
}

/** How the library is to reach the server. `env` stands in for variables that would send a request elsewhere. */
export function accessOptions(
  { api, baseUrl }: ModelSpec,
  key: string | undefined,
  transport: typeof fetch,
): StreamOptions {
  // The transport adds the real key. Given none, the SDKs would look for one in the environment.
  const placeholder = 'sk-unused';
  if (api !== 'bedrock-converse-stream') {
    const env = {
      AZURE_OPENAI_BASE_URL: baseUrl,
      AZURE_OPENAI_API_VERSION: 'v1',
      AZURE_OPENAI_DEPLOYMENT_NAME_MAP: ',',
    };
    return { apiKey: placeholder, fetch: transport, env };
  }
  // AWS's SDK takes no transport. Over HTTP/1.1 it uses `node:https`, and with that the editor's proxy.
  const region = /\.([a-z]+(?:-[a-z]+)+-\d)\./.exec(baseUrl)?.[1] ?? 'us-east-1';
  return {
    apiKey: key ?? placeholder,
    env: { AWS_REGION: region, AWS_BEDROCK_FORCE_HTTP1: '1', AWS_BEDROCK_SKIP_AUTH: '0' },
  };
}
