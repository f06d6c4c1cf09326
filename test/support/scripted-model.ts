import { estimateUsage } from '../../src/models/estimate.ts';
import type {
  Model,
  ModelError,
  ModelMessage,
  ModelRequest,
  Reply,
  ResolveModel,
  StreamOptions,
} from '../../src/models/model.ts';
import type { AssistantPart } from '../../src/protocol/events.ts';
import type { Usage } from '../../src/protocol/turn.ts';

const noUsage: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };

export function textOf({ content }: ModelMessage): string {
  return content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

/** Why a provider would refuse these messages, if it would. */
export function faultOf(messages: readonly ModelMessage[]): string | undefined {
  if (messages[0]?.role !== 'user') return 'the history does not start with a user message';
  const seen = new Set<string>();
  const unanswered = new Set<string>();
  for (const [index, message] of messages.entries()) {
    if (!textOf(message).trim() && !message.content.some(({ type }) => type === 'call' || type === 'image'))
      return `message ${index} is empty`;
    if (message.role === 'tool') {
      if (!unanswered.delete(message.callId)) return `message ${index} is a result without a call`;
      continue;
    }
    if (unanswered.size > 0) break;
    if (message.role === 'assistant' && messages[index - 1]?.role === 'assistant')
      return `message ${index} is a second assistant message in a row`;
    for (const part of message.content) {
      if (part.type !== 'call') continue;
      if (!part.id || seen.has(part.id)) return `message ${index} has a missing or repeated call id`;
      seen.add(part.id);
      unanswered.add(part.id);
    }
  }
  if (unanswered.size > 0) return `no result follows call ${[...unanswered].join(', ')}`;
  return messages.at(-1)?.role === 'assistant' ? 'the history ends on an assistant message' : undefined;
}

/** One request, held open until the test ends it. Once it has ended or was aborted, its methods do nothing. */
export class ScriptedStep {
  readonly request: ModelRequest;
  readonly ended: Promise<Reply>;
  isOpen = true;
  readonly #options: StreamOptions;
  readonly #newId: () => string;
  readonly #content: AssistantPart[] = [];
  readonly #settle: (reply: Reply) => void;
  readonly #abort = () => this.#close({ stop: 'aborted', content: this.#content, usage: noUsage });

  constructor(request: ModelRequest, options: StreamOptions, newId: () => string) {
    const { promise, resolve } = Promise.withResolvers<Reply>();
    this.request = request;
    this.ended = promise;
    this.#settle = resolve;
    this.#options = options;
    this.#newId = newId;
    if (options.signal.aborted) this.#abort();
    else options.signal.addEventListener('abort', this.#abort);
  }

  get userTexts(): string[] {
    return textsOf(this.request.messages, 'user');
  }

  get assistantTexts(): string[] {
    return textsOf(this.request.messages, 'assistant');
  }

  /** Since the last assistant message, notices included. */
  get newUserTexts(): string[] {
    return textsOf(this.#sinceLastReply(), 'user');
  }

  /** The tool results since the last assistant message. */
  get results(): string[] {
    return textsOf(this.#sinceLastReply(), 'tool');
  }

  text(text: string): this {
    return this.#stream('text', text);
  }

  reasoning(text: string): this {
    return this.#stream('reasoning', text);
  }

  /** Arguments given as a string stand for broken JSON. */
  call(name: string, args: Record<string, unknown> | string = {}, id = this.#newId()): this {
    const parsed = typeof args === 'string' ? { args: {}, argsError: `Not valid JSON: ${args}` } : { args };
    if (this.isOpen) this.#content.push({ type: 'call', id, name, ...parsed });
    return this;
  }

  end({ stop = 'end', ...usage }: { stop?: 'end' | 'length' } & Partial<Usage> = {}): void {
    this.#close({
      stop,
      content: this.#content,
      usage: { ...estimateUsage(this.request, this.#content), estimated: false, ...usage },
    });
  }

  reply(text: string): void {
    this.text(text).end();
  }

  fail(kind: ModelError['kind'], error: Partial<ModelError> = {}): void {
    const message = 'The scripted model failed.';
    this.#close({
      stop: 'error',
      error: { kind, message, ...error },
      content: this.#content,
      usage: noUsage,
    });
  }

  #stream(type: 'text' | 'reasoning', text: string): this {
    if (!this.isOpen) return this;
    const last = this.#content.at(-1);
    if (last?.type === type) last.text += text;
    else this.#content.push({ type, text });
    this.#options.onDelta(type, text);
    return this;
  }

  #close(reply: Reply): void {
    this.isOpen = false;
    this.#options.signal.removeEventListener('abort', this.#abort);
    this.#settle(reply);
  }

  #sinceLastReply(): ModelMessage[] {
    const { messages } = this.request;
    return messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  }
}

function textsOf(messages: readonly ModelMessage[], role: ModelMessage['role']): string[] {
  return messages.filter((message) => message.role === role).map(textOf);
}

/** A model in the test's own process, with no HTTP in between. It refuses malformed histories. */
export class ScriptedModel implements Model {
  readonly id = 'scripted/m';
  contextWindow = 128_000;
  readonly requests: ScriptedStep[] = [];
  readonly faults: string[] = [];
  readonly resolve: ResolveModel = async (id) =>
    id === this.id
      ? { model: this }
      : { error: { kind: 'fatal', message: `There is no model ${id}.`, remedy: 'select-model' } };
  readonly #unclaimed: ScriptedStep[] = [];
  readonly #waiting: ((step: ScriptedStep) => void)[] = [];
  #responder: ((step: ScriptedStep) => void) | undefined;
  #calls = 0;

  /** The next request that nothing has taken. Rejects if any history so far was malformed. */
  async next(): Promise<ScriptedStep> {
    const step =
      this.#unclaimed.shift() ?? (await new Promise<ScriptedStep>((resolve) => this.#waiting.push(resolve)));
    if (this.faults.length > 0) throw new Error(`Malformed history: ${this.faults.join('; ')}`);
    return step;
  }

  /** Hands each later request to `responder`, unless a `next()` is waiting. */
  respond(responder?: (step: ScriptedStep) => void): void {
    this.#responder = responder;
  }

  stream(request: ModelRequest, options: StreamOptions): Promise<Reply> {
    const step = new ScriptedStep(request, options, () => `call${++this.#calls}`);
    this.requests.push(step);
    const fault = faultOf(request.messages);
    if (fault) {
      this.faults.push(fault);
      step.fail('fatal', { message: fault });
    }
    const taker = this.#waiting.shift() ?? this.#responder;
    // As with a real model, no part of the reply comes before `stream` has returned.
    if (taker) queueMicrotask(() => taker(step));
    else this.#unclaimed.push(step);
    return step.ended;
  }
}
