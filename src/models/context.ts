import type {
  AssistantMessage,
  ImageContent,
  JsonObject,
  Message,
  TextContent,
  TranscriptContext,
} from '@earendil-works/pi-ai';
import { normalizeContext } from '@earendil-works/pi-ai/utils/transcript';
import type { AssistantPart } from '../protocol/events.ts';
import type { InputPart, ModelMessage, ModelRequest } from './model.ts';
import type { ModelSpec } from './providers.ts';

const nothing = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const noUsage = { ...nothing, totalTokens: 0, cost: { ...nothing, total: 0 } };

/** Puts requests into the library's terms for one model, converting each message once. */
export class ContextBuilder {
  readonly #converted = new WeakMap<ModelMessage, Message>();
  readonly #id: string;
  readonly #spec: ModelSpec;
  readonly #bridge: AssistantMessage;

  constructor(id: string, spec: ModelSpec) {
    this.#id = id;
    this.#spec = spec;
    this.#bridge = this.#assistant([{ type: 'text', text: 'Go on.' }], false);
  }

  /**
   * `alternate` puts a short assistant message before a user message that lacks one. Merging the two
   * instead would change a message that was already sent, and with it the server's cached prefix.
   * `effort` is for the models that are told their effort before each reply, past ones included.
   */
  build({ system, tools, messages }: ModelRequest, alternate: boolean, effort?: string): TranscriptContext {
    const converted: Message[] = [];
    for (const message of messages) {
      if (message.role === 'assistant' && message.content.every(isBlank)) continue;
      const previous = converted.at(-1)?.role ?? 'assistant';
      if (alternate && message.role === 'user' && previous !== 'assistant') converted.push(this.#bridge);
      const next = this.#get(message);
      converted.push(effort && next.role === 'assistant' ? { ...next, providerThinkingLevel: effort } : next);
    }
    return normalizeContext({ systemPrompt: system, tools: [...tools], messages: converted });
  }

  /** From now on these messages go without their reasoning and signatures. False if that changes nothing. */
  leaveOutSignatures(messages: readonly ModelMessage[]): boolean {
    let changed = false;
    for (const message of messages) {
      const converted = this.#get(message);
      if (converted.role !== 'assistant' || !converted.provider) continue;
      this.#converted.set(message, { ...converted, provider: '' });
      changed = true;
    }
    return changed;
  }

  #get(message: ModelMessage): Message {
    let converted = this.#converted.get(message);
    if (!converted) this.#converted.set(message, (converted = this.#convert(message)));
    return converted;
  }

  #convert(message: ModelMessage): Message {
    if (message.role === 'assistant') return this.#assistant(message.content, message.model === this.#id);
    const content = message.content.map(toInput);
    if (message.role === 'tool') {
      const { callId, name, isError } = message;
      return { role: 'toolResult', toolCallId: callId, toolName: name, content, isError, timestamp: 0 };
    }
    // Some chat servers take only a string where there is no image.
    if (this.#spec.api === 'openai-completions' && content.every((part) => part.type === 'text'))
      return { role: 'user', content: content.map(({ text }) => text).join('\n\n'), timestamp: 0 };
    return { role: 'user', content, timestamp: 0 };
  }

  /** The library leaves out the reasoning and the signatures of a message whose provider is another. */
  #assistant(parts: AssistantPart[], isOwn: boolean): AssistantMessage {
    const { api, provider, id } = this.#spec;
    return {
      role: 'assistant',
      content: parts.map(toOutput),
      api,
      provider: isOwn ? provider : '',
      model: id,
      usage: noUsage,
      stopReason: 'stop',
      timestamp: 0,
    };
  }
}

/** The library drops such parts, and with them a reply that has no others. */
function isBlank(part: AssistantPart): boolean {
  return part.type === 'reasoning' || (part.type === 'text' && !/[^\s\p{Surrogate}]/u.test(part.text));
}

function toInput(part: InputPart): TextContent | ImageContent {
  return part.type === 'text' ? part : { type: 'image', mimeType: part.mimeType, data: part.base64 };
}

function toOutput(part: AssistantPart): AssistantMessage['content'][number] {
  switch (part.type) {
    case 'text':
      return { type: 'text', text: part.text, textSignature: part.signature };
    case 'reasoning':
      return {
        type: 'thinking',
        thinking: part.text,
        thinkingSignature: part.signature,
        redacted: part.redacted,
      };
    case 'call':
      return {
        type: 'toolCall',
        id: part.id,
        name: part.name,
        arguments: part.args as JsonObject,
        thoughtSignature: part.signature,
      };
  }
}
