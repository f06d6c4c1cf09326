import type { AssistantMessage, Message, SimpleStreamOptions } from '@earendil-works/pi-ai';
import { clampMaxTokensToContext } from '@earendil-works/pi-ai/api/simple-options';
import { clampThinkingLevel } from '@earendil-works/pi-ai/models';
import type { Thinking } from '../protocol/settings.ts';
import type { Usage } from '../protocol/turn.ts';
import { ChatHistory } from './chat-history.ts';
import { ContextBuilder } from './context.ts';
import { explain, isWrongPath } from './errors.ts';
import { estimateUsage } from './estimate.ts';
import { Exchange } from './exchange.ts';
import type { Trouble } from './http.ts';
import type { Model, ModelRequest, Reply, StreamOptions } from './model.ts';
import type { ModelSpec } from './providers.ts';
import { readReply } from './reply.ts';
import { accessHeaders, type StreamReply } from './wire-formats.ts';

export interface ServedModelParts {
  id: string;
  /** The endpoint's or provider's name, for messages. */
  label: string;
  spec: ModelSpec;
  contextWindow: number;
  key: string | undefined;
  /** Tried when nothing is found at the spec's. */
  otherBaseUrl?: string;
  streamReply: StreamReply;
}

/** What a server's refusals have shown that it needs. */
interface Manner {
  baseUrl: string;
  /** User and assistant must take turns. */
  alternate: boolean;
  images: boolean;
}

const roleRefusal = /\broles?\b|alternat|consecutive|successive|\b(user|tool) messages?\b/i;
const imageRefusal = /image|vision|multi.?modal/i;

/** A model behind HTTP, spoken to through the provider library. */
export class ServedModel implements Model {
  readonly id: string;
  readonly contextWindow: number;
  readonly #parts: ServedModelParts;
  readonly #context: ContextBuilder;
  /** By each conversation's first message, so that it goes when the conversation does. */
  readonly #histories = new WeakMap<Message, { history: ChatHistory; manner: Manner }>();
  #manner: Manner;
  #reached = false;

  constructor(parts: ServedModelParts) {
    const { id, spec, contextWindow } = parts;
    this.id = id;
    this.contextWindow = contextWindow;
    this.#parts = parts;
    this.#context = new ContextBuilder(id, spec);
    const alternate = spec.api === 'mistral-conversations';
    this.#manner = { baseUrl: spec.baseUrl, alternate, images: spec.input.includes('image') };
  }

  async stream(request: ModelRequest, options: StreamOptions): Promise<Reply> {
    const { label, spec, key } = this.#parts;
    let manner = this.#manner;
    for (;;) {
      const { message, content, trouble } = await this.#attempt(request, options, manner);
      const mended = message.stopReason === 'error' && this.#mend(manner, trouble, request);
      if (mended) {
        manner = mended;
        continue;
      }
      if (content.length > 0) {
        this.#manner = manner;
        this.#reached = true;
      }
      const usage =
        message.usage.totalTokens || !content.length ? reported(message) : estimateUsage(request, content);
      if (message.stopReason === 'aborted' || message.stopReason === 'length')
        return { content, usage, stop: message.stopReason };
      if (message.stopReason !== 'error') return { content, usage, stop: 'end' };
      const addressee = { label, key, baseUrl: spec.baseUrl, model: spec.id, reached: this.#reached };
      return { content, usage, stop: 'error', error: explain(trouble, addressee) };
    }
  }

  async #attempt(request: ModelRequest, { signal, onDelta }: StreamOptions, manner: Manner) {
    const { key, streamReply } = this.#parts;
    const spec = withManner(this.#parts.spec, manner);
    const reasoning = thinkingLevel(spec, request.thinking);
    const namesEffort =
      spec.compat && 'supportsMidConvoEffort' in spec.compat && spec.compat.supportsMidConvoEffort;
    const effort = namesEffort && reasoning ? (spec.thinkingLevelMap?.[reasoning] ?? reasoning) : undefined;
    const exchange = new Exchange({ ...spec.headers, ...accessHeaders(spec.api, key) }, signal);
    const context = this.#context.build(request, manner.alternate, effort);
    const first = context.messages[1];
    const history = first && ChatHistory.suits(spec, context) ? this.#history(first, manner) : undefined;
    const events = streamReply(spec, history?.unsent(context) ?? context, {
      // The exchange adds the real key. Given none, the SDKs would look for one in the environment.
      apiKey: 'sk-unused',
      fetch: exchange.fetch,
      signal,
      reasoning,
      maxTokens: history && clampMaxTokensToContext(spec, context, spec.maxTokens),
      cacheRetention: 'short',
      maxRetries: 0,
      // The longest that a timer holds. A local model can take many minutes over a prompt.
      timeoutMs: 2 ** 31 - 1,
      onPayload: (made) => {
        const payload = made as Payload;
        if (!spec.maxTokens) dropOutputLimit(payload);
        if (!history) return;
        exchange.messages = history.encode(context, payload.messages ?? []);
        delete payload.messages;
      },
    });
    const { message, content } = await readReply(events, onDelta);
    return { message, content, trouble: exchange.trouble ?? { text: message.errorMessage ?? '' } };
  }

  #history(first: Message, manner: Manner): ChatHistory {
    let kept = this.#histories.get(first);
    if (kept?.manner !== manner) this.#histories.set(first, (kept = { history: new ChatHistory(), manner }));
    return kept.history;
  }

  /** Another way to put the same request, where the refusal shows one. Each is tried at most once. */
  #mend(manner: Manner, trouble: Trouble, { messages }: ModelRequest): Manner | undefined {
    const { otherBaseUrl } = this.#parts;
    if (isWrongPath(trouble) && otherBaseUrl && !this.#reached && manner.baseUrl !== otherBaseUrl)
      return { ...manner, baseUrl: otherBaseUrl };
    if (![400, 404, 422, 500].includes(trouble.status ?? 0)) return undefined;
    const hasImage = messages.some(({ content }) => content.some(({ type }) => type === 'image'));
    if (manner.images && hasImage && imageRefusal.test(trouble.text)) return { ...manner, images: false };
    const needsBridge = messages.some(
      ({ role }, at) => role === 'user' && at > 0 && messages[at - 1]?.role !== 'assistant',
    );
    // On the chat API, a tool's image travels in a user message of its own.
    if (!manner.alternate && (needsBridge || hasImage) && roleRefusal.test(trouble.text))
      return { ...manner, alternate: true };
    return undefined;
  }
}

function withManner(spec: ModelSpec, { baseUrl, alternate, images }: Manner): ModelSpec {
  const compat = alternate ? { ...spec.compat, requiresAssistantAfterToolResult: true } : spec.compat;
  return { ...spec, baseUrl, compat, input: images ? ['text', 'image'] : ['text'] };
}

/** A model that can't stop thinking is asked for little of it. */
function thinkingLevel(spec: ModelSpec, thinking: Thinking): SimpleStreamOptions['reasoning'] {
  const level = clampThinkingLevel(
    spec,
    thinking === 'off' && spec.thinkingLevelMap?.off === null ? 'low' : thinking,
  );
  return level === 'off' ? undefined : level;
}

type Payload = Record<string, unknown> & { messages?: unknown[]; config?: Record<string, unknown> };

/** The library always names a limit. Where Tiller knows none, the server's own is better than a guess. */
function dropOutputLimit(payload: Payload): void {
  delete payload.max_tokens;
  delete payload.max_completion_tokens;
  delete payload.max_output_tokens;
  delete payload.config?.maxOutputTokens;
}

function reported({ usage: { input, output, cacheRead, cacheWrite, cost } }: AssistantMessage): Usage {
  return { input, output, cacheRead, cacheWrite, cost: Math.max(0, cost.total) };
}
