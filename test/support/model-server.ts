import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { findFault, ScriptedModel } from './scripted-model.ts';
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
export class ModelServer extends ScriptedModel<Step> {
  alternate: boolean;
  readonly #options: Required<ModelOptions>;
  readonly #server = createServer({ keepAliveTimeout: 0, noDelay: true }, (request, response) =>
    this.#serve(request, response),
  );
  readonly #open = new Set<Step>();

  constructor(options: ModelOptions) {
    super();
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

  /** Forgets everything, and ends open replies at the output limit, so that no queue moves on. */
  override reset(): void {
    for (const step of this.#open) step.end({ reason: 'length' });
    super.reset();
    this.alternate = this.#options.alternate;
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closed;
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
    this.#open.add(step);
    void step.closed.then(() => this.#open.delete(step));
    this.receive(step, findFault(step.body.messages, this.alternate), (message) =>
      step.fail(400, { message }),
    );
  }
}

export function startModel(options: ModelOptions = {}): Promise<ModelServer> {
  return new ModelServer(options).listen();
}
