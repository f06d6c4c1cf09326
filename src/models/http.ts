import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';

interface HttpRequest {
  headers: Record<string, string>;
  /** With a body it is a POST. */
  body?: readonly Buffer[];
  signal: AbortSignal;
}

/** What is known of a request that went wrong. */
export interface HttpFailure {
  /** Absent when no reply began, or when it failed midway. */
  status?: number;
  headers?: IncomingHttpHeaders;
  /** Node's code, such as `ECONNREFUSED`. */
  code?: string;
  text: string;
}

/**
 * The editor applies its proxy and certificate settings to both `fetch` and `node:http`. But its `fetch` gives
 * up after five silent minutes, whatever it is passed, and a local model can take longer over a prompt.
 * Redirects are not followed, so a key goes only to the address that it was given for.
 */
function send(url: string, { headers, body, signal }: HttpRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = (url.startsWith('https:') ? https : http).request(url, {
      method: body ? 'POST' : 'GET',
      headers: {
        ...headers,
        'user-agent': 'Tiller',
        // The editor's agent would otherwise close the connection after each request.
        connection: 'keep-alive',
        ...(body && {
          'content-type': 'application/json',
          'content-length': body.reduce((sum, chunk) => sum + chunk.length, 0),
        }),
      },
    });
    const abort = () => {
      request.destroy();
      reject(signal.reason);
    };
    signal.addEventListener('abort', abort);
    request.on('close', () => signal.removeEventListener('abort', abort));
    request.on('response', resolve).on('error', reject);
    // These probes notice a peer that has gone away.
    request.setSocketKeepAlive(true, 30_000);
    for (const chunk of body ?? []) request.write(chunk);
    request.end();
  });
}

function isOk({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 200 && statusCode < 300;
}

/** Reads no further once it has `limit` characters. */
async function readText(response: IncomingMessage, limit: number): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    text += chunk;
    if (text.length >= limit) break;
  }
  return text;
}

async function readRefusal(response: IncomingMessage): Promise<HttpFailure> {
  return { status: response.statusCode, headers: response.headers, text: await readText(response, 16_384) };
}

function connectionFailure(error: unknown): HttpFailure {
  const { code, name, message } = error as NodeJS.ErrnoException;
  return { code: typeof code === 'string' ? code : name, text: message };
}

/** For the small requests of set-up. The value is `undefined` when the reply is not JSON. */
export async function requestJson(
  url: string,
  { json, ...request }: Omit<HttpRequest, 'body'> & { json?: object },
): Promise<{ value: unknown } | { failure: HttpFailure }> {
  try {
    const response = await send(url, { ...request, body: json && [Buffer.from(JSON.stringify(json))] });
    if (!isOk(response)) return { failure: await readRefusal(response) };
    return { value: parseJson(await readText(response, 2 ** 24)) };
  } catch (error) {
    return { failure: connectionFailure(error) };
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

interface TransportOptions extends HttpRequest {
  sessionId?: string;
  /** Is given each piece of the reply, and nothing at its end, and says what the library reads. */
  repair?: (bytes?: Uint8Array) => Uint8Array;
  /** The server sends on and on, and none of it is a reply. */
  onFlood?: () => void;
}

/** Room for the formats that repeat the longest reply several times at its end. */
const mostFruitlessBytes = 2 ** 24;

/** One request's way to the server, handed to the library as its `fetch`. It keeps what went wrong. */
export class Transport {
  failure: HttpFailure | undefined;
  /** What goes into the body's empty `messages`, where they were encoded apart from the rest. */
  messages: Buffer[] | undefined;
  /** The bytes that have come since the reply last grew. */
  fruitlessBytes = 0;
  readonly #options: TransportOptions;

  constructor(options: TransportOptions) {
    this.#options = options;
  }

  /** The SDKs add headers from the environment, credentials among them, so few of theirs are passed on. */
  readonly fetch: typeof fetch = async (url, init) => {
    const { signal, sessionId } = this.#options;
    const headers = { ...this.#options.headers };
    for (const [name, value] of new Headers(init?.headers))
      if (name === 'anthropic-beta' || value === sessionId) headers[name] = value;
    try {
      const body = this.#body(init?.body as string);
      const response = await send((url as string | URL).toString(), { signal, headers, body });
      if (isOk(response)) return new Response(this.#stream(response));
      this.failure = await readRefusal(response);
    } catch (error) {
      this.failure = connectionFailure(error);
    }
    throw new Error('The request failed');
  };

  #body(json: string): Buffer[] {
    if (!this.messages) return [Buffer.from(json)];
    const at = json.indexOf('"messages":[]') + '"messages":['.length;
    return [Buffer.from(json.slice(0, at)), ...this.messages, Buffer.from(json.slice(at))];
  }

  #stream(response: IncomingMessage): ReadableStream<Uint8Array> {
    const { repair, onFlood } = this.#options;
    let cancelled = false;
    return new ReadableStream({
      start: (controller) => {
        response.once('data', (chunk: Buffer) => {
          // A page or a JSON body in place of a stream: a wrong address, or a gateway's late error.
          const text = chunk.toString('utf8', 0, 4096);
          if (/^\s*[<{]/.test(text))
            this.failure = text.includes('"error"') ? { text } : { text, status: 200 };
        });
        const pass = (chunk?: Buffer) => {
          if (cancelled) return;
          if ((this.fruitlessBytes += chunk?.length ?? 0) > mostFruitlessBytes) return onFlood?.();
          const bytes = repair ? repair(chunk) : chunk;
          if (bytes?.length) controller.enqueue(bytes);
          if (!chunk) controller.close();
        };
        response.on('data', pass).on('end', pass);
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
