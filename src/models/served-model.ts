import type { AssistantMessage, Message, SimpleStreamOptions } from '@earendil-works/pi-ai';
import { clampMaxTokensToContext } from '@earendil-works/pi-ai/api/simple-options';
import { clampThinkingLevel } from '@earendil-works/pi-ai/models';
import type { Thinking } from '../protocol/settings.ts';
import type { Usage } from '../protocol/turn.ts';
import { ChatHistory } from './chat-history.ts';
import { ChatStream } from './chat-stream.ts';
import { ContextBuilder } from './context.ts';
import { explain, isOverflow, isWrongPath } from './errors.ts';
import { estimateUsage } from './estimate.ts';
import { type HttpFailure, Transport } from './http.ts';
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
  /** How long the server may be silent before the request counts as lost. */
  silenceMs?: number;
  streamReply: StreamReply;
}

/** What a server's refusals have shown that it needs. */
interface Workarounds {
  baseUrl: string;
  /** User and assistant must take turns. */
  alternate: boolean;
  /** Every call must bear a signature. */
  signedCalls: boolean;
  /** Thinking can't be turned off. */
  mustThink?: boolean;
  /** The output limit goes by OpenAI's newer name. */
  newLimitName?: boolean;
  /** OpenAI keeps summaries of reasoning from an organisation that is not verified. */
  noSummaries?: boolean;
}

const roleRefusal = /\broles?\b|alternat|consecutive|successive|\b(user|tool) messages?\b/i;
const imageRefusal = /image|vision|multi.?modal/i;
const unsignedRefusal = /missing( a .?|_)thought_signature/i;
const signatureRefusal = /signature|(encrypted|reasoning).content|thinking.{0,40}block/i;

/** A model behind HTTP, spoken to through the provider library. */
export class ServedModel implements Model {
  readonly id: string;
  readonly contextWindow: number;
  readonly #parts: ServedModelParts;
  readonly #context: ContextBuilder;
  /** By each conversation's first message, so that it goes when the conversation does. */
  readonly #histories = new WeakMap<Message, { history: ChatHistory; workarounds: Workarounds }>();
  #workarounds: Workarounds;
  #reached = false;

  constructor(parts: ServedModelParts) {
    const { id, spec, contextWindow } = parts;
    this.id = id;
    this.contextWindow = contextWindow;
    this.#parts = parts;
    this.#context = new ContextBuilder(id, spec);
    const alternate = spec.api === 'mistral-conversations';
    this.#workarounds = { baseUrl: spec.baseUrl, alternate, signedCalls: false };
  }

  async stream(request: ModelRequest, options: StreamOptions): Promise<Reply> {
    const { label, spec, key } = this.#parts;
    let workarounds = this.#workarounds;
    for (;;) {
      const { message, content, failure } = await this.#attempt(request, options, workarounds);
      // Once a reply has been shown in part, only the engine can start it again.
      const next =
        message.stopReason === 'error' &&
        !message.content.length &&
        this.#findWorkaround(workarounds, failure, request);
      if (next) {
        workarounds = next;
        continue;
      }
      if (content.length > 0) {
        this.#workarounds = workarounds;
        this.#reached = true;
      }
      const usage =
        message.usage.totalTokens || !content.length ? reported(message) : estimateUsage(request, content);
      if (message.stopReason === 'aborted' || message.stopReason === 'length')
        return { content, usage, stop: message.stopReason };
      if (message.stopReason !== 'error') return { content, usage, stop: 'end' };
      const destination = { label, key, baseUrl: spec.baseUrl, model: spec.id, reached: this.#reached };
      return { content, usage, stop: 'error', error: explain(failure, destination) };
    }
  }

  async #attempt(request: ModelRequest, { signal, onDelta }: StreamOptions, workarounds: Workarounds) {
    const { key, streamReply, silenceMs } = this.#parts;
    const spec = withWorkarounds(this.#parts.spec, workarounds);
    const reasoning = thinkingLevel(spec, request.thinking);
    const namesEffort =
      spec.compat && 'supportsMidConvoEffort' in spec.compat && spec.compat.supportsMidConvoEffort;
    const effort = namesEffort && reasoning ? (spec.thinkingLevelMap?.[reasoning] ?? reasoning) : undefined;
    const chat = spec.api === 'openai-completions' ? new ChatStream() : undefined;
    const headers = { ...spec.headers, ...accessHeaders(spec.api, key) };
    const transport = new Transport({ headers, signal, silenceMs }, chat?.repair.bind(chat));
    const context = this.#context.build(request, workarounds.alternate, effort);
    const first = context.messages[1];
    const history =
      first && ChatHistory.canCache(spec, context) ? this.#history(first, workarounds) : undefined;
    const events = streamReply(spec, history?.unsent(context) ?? context, {
      // The transport adds the real key. Given none, the SDKs would look for one in the environment.
      apiKey: 'sk-unused',
      fetch: transport.fetch,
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
        if (workarounds.signedCalls) addPlaceholderSignatures(payload);
        if (workarounds.noSummaries) delete payload.reasoning?.summary;
        if (!history) return;
        transport.messages = history.encode(context, payload.messages ?? []);
        payload.messages = [];
      },
    });
    const { message, content } = await readReply(events, onDelta);
    const text = `${message.rawStopReason === 'refusal' ? 'Refusal: ' : ''}${message.errorMessage ?? ''}`;
    return { message, content, failure: transport.failure ?? { text } };
  }

  #history(first: Message, workarounds: Workarounds): ChatHistory {
    let kept = this.#histories.get(first);
    if (kept?.workarounds !== workarounds)
      this.#histories.set(first, (kept = { history: new ChatHistory(), workarounds }));
    return kept.history;
  }

  /** Another way to put the same request, where the refusal shows one. Each is tried at most once. */
  #findWorkaround(
    workarounds: Workarounds,
    failure: HttpFailure,
    { messages, thinking }: ModelRequest,
  ): Workarounds | undefined {
    const { otherBaseUrl, spec } = this.#parts;
    if (isWrongPath(failure) && otherBaseUrl && !this.#reached && workarounds.baseUrl !== otherBaseUrl)
      return { ...workarounds, baseUrl: otherBaseUrl };
    const { status, code, text } = failure;
    // With neither a status nor a code, it came inside the stream.
    const isRefusal = status ? [400, 404, 422, 500].includes(status) : !code;
    if (!isRefusal || isOverflow(text)) return undefined;
    if (!workarounds.noSummaries && /reasoning.summar/i.test(text))
      return { ...workarounds, noSummaries: true };
    if (!workarounds.newLimitName && /use .?max_completion_tokens/i.test(text))
      return { ...workarounds, newLimitName: true };
    if (!workarounds.signedCalls && unsignedRefusal.test(text)) return { ...workarounds, signedCalls: true };
    // What a server won't take would otherwise fail every later request of the session too.
    if (signatureRefusal.test(text) && this.#context.leaveOutSignatures(messages)) return workarounds;
    if (imageRefusal.test(text) && this.#context.leaveOutImages(messages)) return workarounds;
    if (!workarounds.alternate && roleRefusal.test(text) && messages.length > 1)
      return { ...workarounds, alternate: true };
    if (
      !workarounds.mustThink &&
      !thinkingLevel(spec, thinking) &&
      spec.reasoning &&
      /reasoning|think/i.test(text)
    )
      return { ...workarounds, mustThink: true };
    return undefined;
  }
}

function withWorkarounds(
  spec: ModelSpec,
  { baseUrl, alternate, mustThink, newLimitName }: Workarounds,
): ModelSpec {
  const compat = {
    ...spec.compat,
    // On the chat API a tool's image travels in a user message, which the library must then bridge.
    ...(alternate && { requiresAssistantAfterToolResult: true }),
    ...(newLimitName && { maxTokensField: 'max_completion_tokens' as const }),
  };
  const thinkingLevelMap = mustThink ? { ...spec.thinkingLevelMap, off: null } : spec.thinkingLevelMap;
  return { ...spec, baseUrl, compat, thinkingLevelMap };
}

/** A model that can't stop thinking is asked for little of it. */
function thinkingLevel(spec: ModelSpec, thinking: Thinking): SimpleStreamOptions['reasoning'] {
  const level = clampThinkingLevel(
    spec,
    thinking === 'off' && spec.thinkingLevelMap?.off === null ? 'low' : thinking,
  );
  return level === 'off' ? undefined : level;
}

function reported({ usage: { input, output, cacheRead, cacheWrite, cost } }: AssistantMessage): Usage {
  return { input, output, cacheRead, cacheWrite, cost: Math.max(0, cost.total) };
}

/** The parts of the library's request bodies that Tiller amends before they are sent. */
interface Payload {
  messages?: unknown[];
  max_tokens?: number;
  max_completion_tokens?: number;
  max_output_tokens?: number;
  reasoning?: { summary?: string };
  config?: { maxOutputTokens?: number };
  contents?: { parts?: { functionCall?: unknown; thoughtSignature?: string }[] }[];
}

/** The library always names a limit. Where Tiller knows none, the server's own is better than a guess. */
function dropOutputLimit(payload: Payload): void {
  delete payload.max_tokens;
  delete payload.max_completion_tokens;
  delete payload.max_output_tokens;
  delete payload.config?.maxOutputTokens;
}

/** Gemini wants the first call of each reply signed, and takes this word for one that it did not write. */
function addPlaceholderSignatures(payload: Payload): void {
  for (const { parts } of payload.contents ?? []) {
    const call = parts?.find((part) => part.functionCall);
    if (call) call.thoughtSignature ??= 'skip_thought_signature_validator';
  }
}
