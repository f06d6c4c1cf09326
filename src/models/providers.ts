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

function provider(name: string, label: string, load: () => Promise<Record<string, ModelSpec>>): Provider {
  return { name, label, models: async () => Object.values(await load()) };
}

/** The library's providers that need nothing but a key. */
export const providers: Provider[] = [
  provider(
    'anthropic',
    'Anthropic',
    async () => (await import('@earendil-works/pi-ai/providers/anthropic.models')).ANTHROPIC_MODELS,
  ),
  provider(
    'openai',
    'OpenAI',
    async () => (await import('@earendil-works/pi-ai/providers/openai.models')).OPENAI_MODELS,
  ),
  provider(
    'google',
    'Google Gemini',
    async () => (await import('@earendil-works/pi-ai/providers/google.models')).GOOGLE_MODELS,
  ),
  provider(
    'openrouter',
    'OpenRouter',
    async () => (await import('@earendil-works/pi-ai/providers/openrouter.models')).OPENROUTER_MODELS,
  ),
  provider(
    'deepseek',
    'DeepSeek',
    async () => (await import('@earendil-works/pi-ai/providers/deepseek.models')).DEEPSEEK_MODELS,
  ),
  provider(
    'ant-ling',
    'Ant Ling',
    async () => (await import('@earendil-works/pi-ai/providers/ant-ling.models')).ANT_LING_MODELS,
  ),
  provider(
    'baseten',
    'Baseten',
    async () => (await import('@earendil-works/pi-ai/providers/baseten.models')).BASETEN_MODELS,
  ),
  provider(
    'cerebras',
    'Cerebras',
    async () => (await import('@earendil-works/pi-ai/providers/cerebras.models')).CEREBRAS_MODELS,
  ),
  provider(
    'fireworks',
    'Fireworks',
    async () => (await import('@earendil-works/pi-ai/providers/fireworks.models')).FIREWORKS_MODELS,
  ),
  provider(
    'groq',
    'Groq',
    async () => (await import('@earendil-works/pi-ai/providers/groq.models')).GROQ_MODELS,
  ),
  provider(
    'huggingface',
    'Hugging Face',
    async () => (await import('@earendil-works/pi-ai/providers/huggingface.models')).HUGGINGFACE_MODELS,
  ),
  provider(
    'kimi-coding',
    'Kimi For Coding',
    async () => (await import('@earendil-works/pi-ai/providers/kimi-coding.models')).KIMI_CODING_MODELS,
  ),
  provider(
    'meta',
    'Meta',
    async () => (await import('@earendil-works/pi-ai/providers/meta.models')).META_MODELS,
  ),
  provider(
    'minimax',
    'MiniMax',
    async () => (await import('@earendil-works/pi-ai/providers/minimax.models')).MINIMAX_MODELS,
  ),
  provider(
    'minimax-cn',
    'MiniMax CN',
    async () => (await import('@earendil-works/pi-ai/providers/minimax-cn.models')).MINIMAX_CN_MODELS,
  ),
  provider(
    'mistral',
    'Mistral',
    async () => (await import('@earendil-works/pi-ai/providers/mistral.models')).MISTRAL_MODELS,
  ),
  provider(
    'moonshotai',
    'Moonshot AI',
    async () => (await import('@earendil-works/pi-ai/providers/moonshotai.models')).MOONSHOTAI_MODELS,
  ),
  provider(
    'moonshotai-cn',
    'Moonshot AI CN',
    async () => (await import('@earendil-works/pi-ai/providers/moonshotai-cn.models')).MOONSHOTAI_CN_MODELS,
  ),
  provider(
    'nvidia',
    'NVIDIA',
    async () => (await import('@earendil-works/pi-ai/providers/nvidia.models')).NVIDIA_MODELS,
  ),
  provider(
    'opencode',
    'OpenCode Zen',
    async () => (await import('@earendil-works/pi-ai/providers/opencode.models')).OPENCODE_MODELS,
  ),
  provider(
    'qwen-token-plan',
    'Qwen Token Plan',
    async () =>
      (await import('@earendil-works/pi-ai/providers/qwen-token-plan.models')).QWEN_TOKEN_PLAN_MODELS,
  ),
  provider(
    'qwen-token-plan-cn',
    'Qwen Token Plan CN',
    async () =>
      (await import('@earendil-works/pi-ai/providers/qwen-token-plan-cn.models')).QWEN_TOKEN_PLAN_CN_MODELS,
  ),
  provider(
    'together',
    'Together',
    async () => (await import('@earendil-works/pi-ai/providers/together.models')).TOGETHER_MODELS,
  ),
  provider(
    'vercel-ai-gateway',
    'Vercel AI Gateway',
    async () =>
      (await import('@earendil-works/pi-ai/providers/vercel-ai-gateway.models')).VERCEL_AI_GATEWAY_MODELS,
  ),
  provider('xai', 'xAI', async () => (await import('@earendil-works/pi-ai/providers/xai.models')).XAI_MODELS),
  provider(
    'xiaomi',
    'Xiaomi',
    async () => (await import('@earendil-works/pi-ai/providers/xiaomi.models')).XIAOMI_MODELS,
  ),
  provider(
    'zai',
    'Z.AI',
    async () => (await import('@earendil-works/pi-ai/providers/zai.models')).ZAI_MODELS,
  ),
  provider(
    'zai-coding-cn',
    'Z.AI CN',
    async () => (await import('@earendil-works/pi-ai/providers/zai-coding-cn.models')).ZAI_CODING_CN_MODELS,
  ),
];
