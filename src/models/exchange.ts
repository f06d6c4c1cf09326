import type { IncomingMessage } from 'node:http';
import { connectionFailure, type HttpRequest, isOk, readRefusal, send, type HttpFailure } from './http.ts';

/** One request's way to the server, handed to the library as its `fetch`. It keeps what went wrong. */
export class Transport {
  failure: HttpFailure | undefined;
  /** The `messages` of the body, where they were encoded apart from the rest. */
  messages: Buffer[] | undefined;
  readonly #request: HttpRequest;

  constructor(request: HttpRequest) {
    this.#request = request;
  }

  /** The SDKs add headers from the environment, credentials among them, so theirs are not passed on. */
  readonly fetch: typeof fetch = async (url, init) => {
    const beta = (init?.headers instanceof Headers ? init.headers : new Headers(init?.headers)).get(
      'anthropic-beta',
    );
    const headers = { ...this.#request.headers, ...(beta && { 'anthropic-beta': beta }) };
    try {
      const body = this.#body(init?.body as string);
      const response = await send((url as string | URL).toString(), { ...this.#request, headers, body });
      if (isOk(response)) return new Response(this.#stream(response));
      this.failure = await readRefusal(response);
    } catch (error) {
      this.failure = connectionFailure(error);
    }
    throw new Error('The request failed');
  };

  #body(json: string): Buffer[] {
    if (!this.messages) return [Buffer.from(json)];
    return [Buffer.from(`${json.slice(0, -1)},"messages":`), ...this.messages, Buffer.from('}')];
  }

  #stream(response: IncomingMessage): ReadableStream<Uint8Array> {
    let cancelled = false;
    return new ReadableStream({
      start: (controller) => {
        response.once('data', (chunk: Buffer) => {
          // A page or a JSON body in place of a stream: a wrong address, or a gateway's late error.
          const text = chunk.toString('utf8', 0, 4096);
          if (/^\s*[<{]/.test(text))
            this.failure = text.includes('"error"') ? { text } : { text, status: 200 };
        });
        response.on('data', (chunk: Buffer) => cancelled || controller.enqueue(chunk));
        response.on('end', () => cancelled || controller.close());
        response.on('error', (error) => {
          if (!cancelled) this.failure = connectionFailure(error);
          controller.error(error);
        });
      },
      cancel: () => {
        cancelled = true;
        // A reply that has arrived whole leaves its connection open for the next request.
        if (!response.complete) response.destroy();
      },
    });
  }
}
