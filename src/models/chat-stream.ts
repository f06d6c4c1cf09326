import { type ServerSentEvent, SseDecoder } from '@earendil-works/pi-ai/utils/sse';

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
}

interface Chunk {
  choices?: {
    finish_reason?: string | null;
    delta?: { content?: unknown; reasoning_content?: string; tool_calls?: CallDelta[] };
  }[];
}

const finish = 'data: {"choices":[{"finish_reason":"stop"}]}\n\n';

/**
 * Puts one reply of a server that is nearly OpenAI's chat API into the form that the library reads. The library
 * has no options for these, except one that would also take a stream that was cut for a whole one.
 */
export class ChatStream {
  readonly #decoder = new SseDecoder();
  /** Our index for each call, by its id and by the server's index. */
  readonly #indexes = new Map<string | number | undefined, number>();
  #calls = 0;
  #finished = false;

  /** Takes the next bytes, or none at the end. */
  repair(bytes?: Uint8Array): Uint8Array {
    const events = bytes ? this.#decoder.push(bytes) : this.#decoder.end();
    return Buffer.from(events.map((event) => this.#event(event)).join(''));
  }

  #event({ event, data }: ServerSentEvent): string {
    if (data === '[DONE]') return `${this.#finished ? '' : finish}data: [DONE]\n\n`;
    if (!data) return '';
    const head = event ? `event: ${event}\n` : '';
    try {
      return `${head}data: ${JSON.stringify(this.#chunk(JSON.parse(data) as Chunk | null))}\n\n`;
    } catch {
      // What is past repair is the library's to report.
      return `${head}data: ${data.replaceAll('\n', ' ')}\n\n`;
    }
  }

  #chunk(chunk: Chunk | null): Chunk | null {
    const { finish_reason, delta } = chunk?.choices?.[0] ?? {};
    if (finish_reason) this.#finished = true;
    if (Array.isArray(delta?.content)) {
      delta.reasoning_content ||= joinParts(delta.content, 'thinking');
      delta.content = joinParts(delta.content, 'text');
    }
    for (const call of delta?.tool_calls ?? []) this.#call(call);
    return chunk;
  }

  #call(call: CallDelta): void {
    const { id, index, function: named } = call;
    // Some servers give every call index 0, and others give every piece of one call a new id.
    const startsCall = named?.name && (id || index === undefined);
    const known =
      (id ? this.#indexes.get(id) : undefined) ?? (startsCall ? undefined : this.#indexes.get(index));
    call.index = known ?? this.#calls++;
    this.#indexes.set(index, call.index);
    if (id) this.#indexes.set(id, call.index);
    if (named?.arguments && typeof named.arguments === 'object')
      named.arguments = Object.keys(named.arguments).length > 0 ? JSON.stringify(named.arguments) : '';
  }
}

function joinParts(parts: unknown[], field: 'text' | 'thinking'): string {
  const textOf = (part: unknown) => {
    if (typeof part === 'string') return field === 'text' ? part : '';
    const value = (part as Record<string, unknown> | null)?.[field];
    return Array.isArray(value) ? joinParts(value, 'text') : typeof value === 'string' ? value : '';
  };
  return parts.map(textOf).join('');
}
