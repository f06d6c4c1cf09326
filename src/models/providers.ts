import type { Api, Model } from '@earendil-works/pi-ai';

/** What the provider library knows of a model: wire format, address, limits and prices. */
export type ModelSpec = Model<Api>;

export interface Provider {
  /** The first part of its models' ids. */
  name: string;
  label: string;
  /** From the catalogue that ships with the library, so listing contacts nobody. */
  models(): Promise<ModelSpec[]>;
}

function provider(name: string, label: string, load: () => Promise<object>): Provider {
  const catalogue = `${name.toUpperCase().replaceAll('-', '_')}_MODELS`;
  const models = async () =>
    Object.values<ModelSpec>(Reflect.get(await load(), catalogue) as Record<string, ModelSpec>);
  return { name, label, models };
}

/** The library's providers that need nothing but a key. */
export const providers: Provider[] = [
  provider('anthropic', 'Anthropic', () => import('@earendil-works/pi-ai/providers/anthropic.models')),
  provider('openai', 'OpenAI', () => import('@earendil-works/pi-ai/providers/openai.models')),
  provider('google', 'Google Gemini', () => import('@earendil-works/pi-ai/providers/google.models')),
  provider('openrouter', 'OpenRouter', () => import('@earendil-works/pi-ai/providers/openrouter.models')),
  provider('deepseek', 'DeepSeek', () => import('@earendil-works/pi-ai/providers/deepseek.models')),
  provider('ant-ling', 'Ant Ling', () => import('@earendil-works/pi-ai/providers/ant-ling.models')),
  provider('baseten', 'Baseten', () => import('@earendil-works/pi-ai/providers/baseten.models')),
  provider('cerebras', 'Cerebras', () => import('@earendil-works/pi-ai/providers/cerebras.models')),
  provider('fireworks', 'Fireworks', () => import('@earendil-works/pi-ai/providers/fireworks.models')),
  provider('groq', 'Groq', () => import('@earendil-works/pi-ai/providers/groq.models')),
  provider('huggingface', 'Hugging Face', () => import('@earendil-works/pi-ai/providers/huggingface.models')),
  provider(
    'kimi-coding',
    'Kimi For Coding',
    () => import('@earendil-works/pi-ai/providers/kimi-coding.models'),
  ),
  provider('meta', 'Meta', () => import('@earendil-works/pi-ai/providers/meta.models')),
  provider('minimax', 'MiniMax', () => import('@earendil-works/pi-ai/providers/minimax.models')),
  provider('minimax-cn', 'MiniMax CN', () => import('@earendil-works/pi-ai/providers/minimax-cn.models')),
  provider('mistral', 'Mistral', () => import('@earendil-works/pi-ai/providers/mistral.models')),
  provider('moonshotai', 'Moonshot AI', () => import('@earendil-works/pi-ai/providers/moonshotai.models')),
  provider(
    'moonshotai-cn',
    'Moonshot AI CN',
    () => import('@earendil-works/pi-ai/providers/moonshotai-cn.models'),
  ),
  provider('nvidia', 'NVIDIA', () => import('@earendil-works/pi-ai/providers/nvidia.models')),
  provider('opencode', 'OpenCode Zen', () => import('@earendil-works/pi-ai/providers/opencode.models')),
  provider(
    'qwen-token-plan',
    'Qwen Token Plan',
    () => import('@earendil-works/pi-ai/providers/qwen-token-plan.models'),
  ),
  provider(
    'qwen-token-plan-cn',
    'Qwen Token Plan CN',
    () => import('@earendil-works/pi-ai/providers/qwen-token-plan-cn.models'),
  ),
  provider('together', 'Together', () => import('@earendil-works/pi-ai/providers/together.models')),
  provider(
    'vercel-ai-gateway',
    'Vercel AI Gateway',
    () => import('@earendil-works/pi-ai/providers/vercel-ai-gateway.models'),
  ),
  provider('xai', 'xAI', () => import('@earendil-works/pi-ai/providers/xai.models')),
  provider('xiaomi', 'Xiaomi', () => import('@earendil-works/pi-ai/providers/xiaomi.models')),
  provider('zai', 'Z.AI', () => import('@earendil-works/pi-ai/providers/zai.models')),
  provider('zai-coding-cn', 'Z.AI CN', () => import('@earendil-works/pi-ai/providers/zai-coding-cn.models')),
];

/** The models of the clouds, which are endpoints because each customer has an address of their own. */
const clouds: Provider[] = [
  provider('azure', 'Azure', () => import('@earendil-works/pi-ai/providers/azure.models')),
  provider(
    'amazon-bedrock',
    'Amazon Bedrock',
    () => import('@earendil-works/pi-ai/providers/amazon-bedrock.models'),
  ),
  provider(
    'google-vertex',
    'Google Vertex AI',
    () => import('@earendil-works/pi-ai/providers/google-vertex.models'),
  ),
];

/** A server that speaks a provider's own format usually serves that provider's models under their own ids. */
const providerOfApi: Record<string, string> = {
  'openai-responses': 'openai',
  anthropic: 'anthropic',
  gemini: 'google',
  azure: 'azure',
  bedrock: 'amazon-bedrock',
  vertex: 'google-vertex',
};

/** What the catalogue has for an endpoint's `api`. */
export async function catalogueOf(api: string): Promise<ModelSpec[]> {
  return (await [...providers, ...clouds].find(({ name }) => name === providerOfApi[api])?.models()) ?? [];
}
