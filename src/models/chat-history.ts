import type { Message, TranscriptContext } from '@earendil-works/pi-ai';
import type { ModelSpec } from './providers.ts';

/**
 * One conversation's messages as the chat API last got them. Converting and encoding them all again is most
 * of a request's cost in a long session, so the library is handed only the new ones.
 */
export class ChatHistory {
  #messages: Message[] = [];
  /** Each encoded message, after a comma. Only ever appended to, since a request may still be sending it. */
  #bytes = Buffer.alloc(0);
  #length = 0;

  /** Whether a message, once sent, is always sent the same. A cache marker, for one, moves to the last. */
  static canCache({ api, compat, id }: ModelSpec, { messages: [first] }: TranscriptContext): boolean {
    const hasMarkers = (compat && 'cacheControlFormat' in compat) || id.startsWith('anthropic/');
    return (
      api === 'openai-completions' &&
      !hasMarkers &&
      first?.role === 'system' &&
      !!first.content &&
      !!first.toolsAdded
    );
  }

  /** The system message and the messages not yet encoded. How a reply is encoded depends on nothing before it. */
  unsent(context: TranscriptContext): TranscriptContext {
    const { messages } = context;
    const start = this.#messages.length + 1;
    const isExtended =
      messages[start]?.role === 'assistant' &&
      this.#messages.every((sent, index) => sent === messages[index + 1]);
    if (isExtended) return { ...context, messages: [...messages.slice(0, 1), ...messages.slice(start)] };
    this.#messages = [];
    this.#bytes = Buffer.alloc(0);
    this.#length = 0;
    return context;
  }

  /** Takes what the library made of `unsent(context)`, and gives all the messages of `context` as JSON. */
  encode(context: TranscriptContext, [system, ...added]: unknown[]): Buffer[] {
    const text = added.map((message) => `,${JSON.stringify(message)}`).join('');
    const length = this.#length + Buffer.byteLength(text);
    if (length > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], Math.ceil(length * 1.25));
    this.#bytes.write(text, this.#length);
    this.#length = length;
    this.#messages = context.messages.slice(1);
    return [Buffer.from(JSON.stringify(system)), this.#bytes.subarray(0, length)];
  }
}
