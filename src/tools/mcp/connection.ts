import { pathToFileURL } from 'node:url';
import {
  Client,
  InsufficientScopeError,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import { causeOf } from '../../protocol/errors.ts';
import type { ToolHost } from '../host.ts';
import type { Tool } from '../tool.ts';
import type { HttpConfig, ServerConfig } from './config.ts';
import type { Secrets } from './host.ts';
import { serverTool } from './server-tool.ts';
import { SignIn } from './sign-in.ts';
import { StdioTransport } from './stdio-transport.ts';

export interface Loss {
  cause: string;
  /** The end of what its process wrote to stderr. */
  lastWords: string;
  needsSignIn: boolean;
}

interface Hooks {
  listed(tools: Tool[], summaries: { name: string; description: string }[]): void;
  /** Called once, and not after `close`. */
  lost(loss: Loss): void;
}

/** Long enough for `npx` to download a server. No turn waits for it. */
const connectTimeoutMs = 120_000;

/** One connection to a server, through the client library, which loads with this file. */
export class Connection {
  /** Undefined for a program, and where the entry has a key of its own. */
  readonly signIn: SignIn | undefined;
  readonly #name: string;
  readonly #config: ServerConfig;
  readonly #host: ToolHost;
  readonly #hooks: Hooks;
  #client: Client | undefined;
  #transport: Transport | undefined;
  #roots: string | undefined;
  #closed = false;

  constructor(name: string, config: ServerConfig, host: ToolHost, secrets: Secrets, hooks: Hooks) {
    this.#name = name;
    this.#config = config;
    this.#host = host;
    this.#hooks = hooks;
    if (config.type !== 'stdio' && !Object.keys(config.headers).some((key) => /^authorization$/i.test(key)))
      this.signIn = new SignIn(config, secrets);
  }

  /** Never rejects. */
  async open(): Promise<void> {
    const config = this.#config;
    try {
      if (config.type === 'stdio') await this.#connect(new StdioTransport(config));
      else await this.#connectOverHttp(config);
      await this.#list();
    } catch (error) {
      this.#lose(error);
    }
  }

  /** Tells a server that has asked for the workspace's folders if they are others now. */
  updateRoots(): void {
    if (this.#roots === undefined || this.#roots === JSON.stringify(this.#host.checkout.folders())) return;
    this.#roots = undefined;
    this.#client?.sendRootsListChanged().catch((error: unknown) => this.#lose(error));
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.#transport?.close().catch((error: unknown) => this.#host.editor.log(causeOf(error)));
  }

  async #connectOverHttp(config: HttpConfig): Promise<void> {
    const url = new URL(config.url);
    const options = { requestInit: { headers: config.headers }, authProvider: this.signIn };
    const connect = (isSse: boolean) =>
      this.#connect(
        isSse ? new SSEClientTransport(url, options) : new StreamableHTTPClientTransport(url, options),
      );
    const isWrongKind = (error: unknown) => [400, 404, 405, 406].includes(statusOf(error) ?? 0);
    try {
      await connect(config.type === 'sse');
    } catch (error) {
      if (!config.isGuess || !isWrongKind(error) || this.#closed) throw error;
      await this.#transport?.close();
      await connect(config.type !== 'sse').catch((second: unknown) => {
        throw second instanceof UnauthorizedError ? second : error;
      });
    }
  }

  async #connect(transport: Transport): Promise<void> {
    const onChanged = () => void this.#list().catch((error: unknown) => this.#lose(error));
    const client = new Client(
      { name: 'Tiller', version: '1' },
      {
        capabilities: { roots: { listChanged: true } },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
      },
    );
    client.setRequestHandler('roots/list', () => {
      const folders = this.#host.checkout.folders();
      this.#roots = JSON.stringify(folders);
      return { roots: folders.map(({ name, path }) => ({ name, uri: pathToFileURL(path).href })) };
    });
    this.#client = client;
    this.#transport = transport;
    await client.connect(transport, { timeout: connectTimeoutMs });
    // After the request that it cut has failed, since that error says more.
    client.onclose = () => setImmediate(() => this.#lose(new Error(t('The connection closed.'))));
  }

  async #list(): Promise<void> {
    const client = this.#client!;
    const { tools } = await client.listTools();
    if (this.#closed) return;
    const source = {
      server: this.#name,
      client,
      host: this.#host,
      lost: (error: unknown) => this.#lose(error),
    };
    this.#hooks.listed(
      tools.map((tool) => serverTool(tool, source)),
      tools.map(({ name, description = '' }) => ({ name, description })),
    );
  }

  #lose(error: unknown): void {
    if (this.#closed) return;
    void this.close();
    const lacksScope = error instanceof InsufficientScopeError;
    if (lacksScope) this.signIn?.challenged(error.resourceMetadataUrl, error.requiredScope);
    const isRefused = lacksScope || error instanceof UnauthorizedError || statusOf(error) === 401;
    this.#hooks.lost({
      cause: this.#causeOf(error),
      lastWords: this.#transport instanceof StdioTransport ? this.#transport.lastWords().trim() : '',
      needsSignIn: isRefused && this.signIn !== undefined,
    });
  }

  #causeOf(error: unknown): string {
    const status = statusOf(error);
    if (status !== undefined && status >= 300) return t('It answered with HTTP status {0}.', status);
    if (this.#config.type === 'stdio' && (error as NodeJS.ErrnoException).code === 'ENOENT')
      return t('The program "{0}" was not found.', this.#config.command);
    return causeOf(error);
  }
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  return error instanceof SseError ? error.code : undefined;
}
