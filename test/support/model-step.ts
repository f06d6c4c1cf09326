import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { isSystem, ScriptedStep, textOf, type WireMessage } from './scripted-model.ts';

export interface RequestBody {
  model: string;
  messages: WireMessage[];
  tools?: { function: { name: string } }[];
}

let callCount = 0;

/** One request to the model server. Its reply stays open until `end`, `fail`, `cut` or `drop`. */
export class Step extends ScriptedStep {
  readonly receivedAt = performance.now();
  readonly body: RequestBody;
  readonly bytes: number;
  readonly headers: IncomingHttpHeaders;
  /** Resolves, with the time, when either side has closed the reply. */
  readonly closed: Promise<number>;
  readonly #response: ServerResponse;
  #calls = 0;
  #written = 0;

  constructor(raw: Buffer, headers: IncomingHttpHeaders, response: ServerResponse) {
    super();
    this.body = JSON.parse(raw.toString());
    this.bytes = raw.length;
    this.headers = headers;
    this.#response = response;
    this.closed = new Promise((resolve) => response.once('close', () => resolve(performance.now())));
  }

  get messages(): WireMessage[] {
    return this.body.messages.filter((message) => !isSystem(message));
  }

  get system(): string {
    return this.body.messages.filter(isSystem).map(textOf).join('\n');
  }

  get toolNames(): string[] {
    return (this.body.tools ?? []).map((tool) => tool.function.name);
  }

  get isOpen(): boolean {
    return !this.#response.writableEnded && !this.#response.destroyed;
  }

  text(content: string): this {
    return this.delta({ content });
  }

  reasoning(content: string): this {
    return this.delta({ reasoning_content: content });
  }

  /** A string for `args` is sent as it is, so it can be broken or unfinished JSON. */
  call(name: string, args: object | string = {}, id = `call_${++callCount}`): this {
    const json = typeof args === 'string' ? args : JSON.stringify(args);
    const call = { index: this.#calls++, id, type: 'function', function: { name, arguments: json } };
    return this.delta({ tool_calls: [call] });
  }

  delta(delta: object): this {
    this.#write(this.#event({ choices: [{ index: 0, delta, finish_reason: null }] }));
    return this;
  }

  end({ reason = this.#calls ? 'tool_calls' : 'stop', promptTokens = Math.ceil(this.bytes / 4) } = {}): void {
    const completionTokens = Math.ceil(this.#written / 40);
    const usage = {
      prompt_tokens: promptTokens,
      completion_tokens: completionTokens,
      total_tokens: promptTokens + completionTokens,
    };
    const finish = this.#event({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
    this.#write(`${finish}${this.#event({ choices: [], usage })}data: [DONE]\n\n`);
    this.#response.end();
  }

  /** `retryAfter` is in seconds. */
  fail(status: number, options: { retryAfter?: number; message?: string; code?: string } = {}): void {
    const { retryAfter, message = `Scripted failure ${status}`, code } = options;
    if (retryAfter !== undefined) this.#response.setHeader('retry-after', retryAfter);
    this.#response.writeHead(status, { 'content-type': 'application/json' });
    this.#response.end(JSON.stringify({ error: { message, code } }));
  }

  /** Closes the stream cleanly, but before the reply has finished. */
  cut(): void {
    this.#write('');
    this.#response.end();
  }

  /** Breaks the connection. */
  drop(): void {
    this.#response.socket?.destroySoon();
  }

  #event(fields: object): string {
    const chunk = { id: 'scripted', object: 'chat.completion.chunk', model: this.body.model, ...fields };
    return `data: ${JSON.stringify(chunk)}\n\n`;
  }

  #write(data: string): void {
    if (!this.isOpen) return;
    if (!this.#response.headersSent) this.#response.writeHead(200, { 'content-type': 'text/event-stream' });
    this.#written += data.length;
    this.#response.write(data);
  }
}
