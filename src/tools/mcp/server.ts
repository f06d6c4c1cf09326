import {
  Client,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import { causeOf } from '../../protocol/errors.ts';
import type { ToolHost } from '../host.ts';
import type { Tool } from '../tool.ts';
import { readConfig, type ServerConfig } from './config.ts';
import { serverTool } from './server-tool.ts';
import { StdioTransport } from './stdio-transport.ts';

/** Long enough for `npx` to download a server. No turn waits for it. */
const connectTimeoutMs = 120_000;
const firstRetryMs = 10_000;

/** One configured server, across its connections. */
export class Server {
  /** Empty while it is not connected. */
  tools: Tool[] = [];
  readonly #name: string;
  readonly #entry: unknown;
  readonly #host: ToolHost;
  #connection: { client: Client; transport?: Transport } | undefined;
  #failures = 0;
  #retryAt = 0;

  constructor(name: string, entry: unknown, host: ToolHost) {
    this.#name = name;
    this.#entry = entry;
    this.#host = host;
  }

  /** Does nothing if it is connected, or failed a moment ago. Never rejects. */
  async connect(): Promise<void> {
    if (this.#connection || Date.now() < this.#retryAt) return;
    const onChanged = () =>
      void this.#list(client).catch((error: unknown) => this.#fail(client, causeOf(error)));
    const client: Client = new Client(
      { name: 'Tiller', version: '1' },
      { listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } } },
    );
    const connection: { client: Client; transport?: Transport } = (this.#connection = { client });
    try {
      const config = await readConfig(this.#entry, this.#host.checkout);
      if (this.#connection !== connection) return;
      connection.transport = transportFor(config);
      // After the request that it cut has failed, since that error says more.
      client.onclose = () => setImmediate(() => this.#fail(client, t('The connection closed.')));
      await client.connect(connection.transport, { timeout: connectTimeoutMs });
      await this.#list(client);
      this.#failures = 0;
    } catch (error) {
      const refused = error instanceof SdkHttpError;
      this.#fail(client, refused ? t('It answered with HTTP status {0}.', error.status) : causeOf(error));
    }
  }

  async close(): Promise<void> {
    const transport = this.#connection?.transport;
    this.#connection = undefined;
    this.tools = [];
    await transport?.close().catch((error: unknown) => this.#host.editor.log(causeOf(error)));
  }

  async #list(client: Client): Promise<void> {
    const { tools } = await client.listTools();
    if (this.#connection?.client !== client) return;
    const lost = (cause: string) => this.#fail(client, cause);
    const source = { server: this.#name, client, host: this.#host, lost };
    this.tools = tools.map((tool) => serverTool(tool, source));
  }

  #fail(client: Client, cause: string): void {
    if (this.#connection?.client !== client) return;
    const { transport } = this.#connection;
    const message = t('The MCP server "{0}" is not available. {1}', this.#name, cause.slice(0, 300));
    if (this.#failures === 0) this.#host.editor.warn(message);
    else this.#host.editor.log(message);
    const lastWords = transport instanceof StdioTransport && transport.lastWords();
    if (lastWords) this.#host.editor.log(lastWords);
    // One that was working is tried again at the next turn; one that keeps failing, ever more rarely.
    this.#retryAt = this.tools.length > 0 ? 0 : Date.now() + firstRetryMs * 2 ** Math.min(this.#failures, 5);
    this.#failures++;
    void this.close();
  }
}

function transportFor(config: ServerConfig): Transport {
  if (config.type === 'stdio') return new StdioTransport(config);
  const options = { requestInit: { headers: config.headers } };
  return config.type === 'sse'
    ? new SSEClientTransport(config.url, options)
    : new StreamableHTTPClientTransport(config.url, options);
}
