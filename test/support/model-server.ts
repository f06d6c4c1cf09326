import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { findFault } from './model-history.ts';
import { Step } from './model-step.ts';

export type { Step };
export type Responder = (step: Step) => unknown;

export interface ModelOptions {
  /** The endpoint's name in the settings. */
  name?: string;
  models?: { id: string; contextWindow?: number }[];
  /** Refuse a user message after a tool result or another user message, as strict chat templates do. */
  alternate?: boolean;
  /** Keep every step in `requests`. Long runs turn this off. */
  record?: boolean;
}

/** An OpenAI chat completions server on loopback, whose replies are written by the caller. */
export class ScriptedModel {
  readonly requests: Step[] = [];
  /** Why each malformed history was refused. */
  readonly faults: string[] = [];
  alternate: boolean;
  readonly #options: Required<ModelOptions>;
  readonly #server = createServer({ keepAliveTimeout: 0, noDelay: true }, (request, response) =>
    this.#serve(request, response),
  );
  readonly #open = new Set<Step>();
  #untaken: (Step | Error)[] = [];
  #takers: ((arrival: Step | Error) => void)[] = [];
  #responder: Responder | undefined;

  constructor(options: ModelOptions) {
    const models = [{ id: 'm', contextWindow: 128_000 }];
    this.#options = { name: 'scripted', models, alternate: false, record: true, ...options };
    this.alternate = this.#options.alternate;
  }

  get baseUrl(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  /** An entry for `tiller.endpoints`. */
  get endpoint() {
    const { name, models } = this.#options;
    return { name, api: 'openai-chat' as const, baseUrl: this.baseUrl, models };
  }

  /** A value for `tiller.model`. */
  get id(): string {
    return `${this.#options.name}/${this.#options.models[0]?.id}`;
  }

  get settings() {
    return { 'tiller.endpoints': [this.endpoint], 'tiller.model': this.id };
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  /** The oldest request not yet taken. Rejects if its history was malformed, or if none comes. */
  async next(timeout = 30_000): Promise<Step> {
    const late = new Error('No request reached the scripted model');
    const arrival = this.#untaken.shift() ?? (await this.#wait(timeout, late));
    if (arrival instanceof Error) throw arrival;
    return arrival;
  }

  /** Answers every request that no `next()` is waiting for, until called without a responder. */
  respond(responder?: Responder): void {
    this.#responder = responder;
    for (const arrival of this.#untaken.splice(0)) this.#deliver(arrival);
  }

  /** Forgets everything, and ends open replies at the output limit, so that no queue moves on. */
  reset(): void {
    for (const step of this.#open) step.end({ reason: 'length' });
    this.requests.length = this.faults.length = 0;
    this.#untaken = [];
    this.#takers = [];
    this.#responder = undefined;
    this.alternate = this.#options.alternate;
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closed;
  }

  #wait(timeout: number, late: Error): Promise<Step | Error> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        if (!this.#takers.includes(take)) return;
        this.#takers = this.#takers.filter((taker) => taker !== take);
        resolve(late);
      }, timeout).unref();
      const take = (arrival: Step | Error) => {
        clearTimeout(timer);
        resolve(arrival);
      };
      this.#takers.push(take);
    });
  }

  #serve(request: IncomingMessage, response: ServerResponse): void {
    if (request.url === '/v1/models') {
      const data = this.#options.models.map(({ id }) => ({ id, object: 'model' }));
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ object: 'list', data }));
    } else if (request.method === 'POST' && request.url === '/v1/chat/completions') {
      const chunks: Buffer[] = [];
      request.on('data', (chunk: Buffer) => chunks.push(chunk));
      request.on('end', () => this.#receive(new Step(Buffer.concat(chunks), request.headers, response)));
    } else {
      response.writeHead(404).end();
    }
  }

  #receive(step: Step): void {
    if (this.#options.record) this.requests.push(step);
    const fault = findFault(step.body.messages, this.alternate);
    if (fault) {
      const message = `Malformed history: ${fault}`;
      this.faults.push(fault);
      step.fail(400, { message });
      this.#deliver(new Error(message));
      return;
    }
    this.#open.add(step);
    void step.closed.then(() => this.#open.delete(step));
    this.#deliver(step);
  }

  #deliver(arrival: Step | Error): void {
    const take = this.#takers.shift();
    if (take) take(arrival);
    else if (!this.#responder) this.#untaken.push(arrival);
    else if (arrival instanceof Step) this.#responder(arrival);
  }
}

export function startModel(options: ModelOptions = {}): Promise<ScriptedModel> {
  return new ScriptedModel(options).listen();
}
