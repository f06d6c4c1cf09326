import { hash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import { withoutSecrets } from '../../checkout/environment.ts';
import { causeOf } from '../../protocol/errors.ts';
import type { ToolHost } from '../host.ts';
import type { Tool } from '../tool.ts';
import { readConfig, type ServerConfig } from './config.ts';
import type { Connection, Loss } from './connection.ts';
import { type Definition, isDisabled } from './definitions.ts';
import type { Browser, McpHost, Need } from './host.ts';

/** `disabled` is what the entry says, and `off` what the user's switch does. */
export type ServerState = 'disabled' | 'off' | 'stopped' | 'starting' | 'running' | 'failed' | Need;

/** How long after a server's start a turn still waits for it. */
const graceMs = 2000;
const firstRetryMs = 10_000;

/** One defined server, across its connections. */
export class Server {
  readonly definition: Definition;
  /** These two are empty while it is not connected. */
  tools: Tool[] = [];
  summaries: { name: string; description: string }[] = [];
  lastError: string | undefined;
  readonly #host: ToolHost;
  readonly #mcpHost: McpHost;
  readonly #onChange: () => void;
  #state: Exclude<ServerState, 'disabled' | 'off' | 'approval'> = 'stopped';
  /** The last one, which may have closed. */
  #connection: Connection | undefined;
  /** Counts starts and stops, so that a start that was overtaken does nothing more. */
  #attempt = 0;
  #ready: Promise<unknown> = Promise.resolve();
  #inputs = new Map<string, string>();
  #retired = false;
  #failures = 0;
  #retryAt = 0;

  constructor(definition: Definition, host: ToolHost, mcpHost: McpHost, onChange: () => void) {
    this.definition = definition;
    this.#host = host;
    this.#mcpHost = mcpHost;
    this.#onChange = onChange;
  }

  get name(): string {
    return this.definition.name;
  }

  get state(): ServerState {
    return this.#barrier ?? this.#state;
  }

  /** Its last start worked, or this is its first. */
  get isPromising(): boolean {
    return this.#retryAt === 0;
  }

  get isSignedIn(): boolean {
    return this.#connection?.signIn?.isSignedIn ?? false;
  }

  /** Starts or stops it, as is due. Resolves when it is up, has failed, or has had its moment. Never rejects. */
  async sync(): Promise<void> {
    if (this.#barrier || this.#retired) return this.stop();
    if (this.#state === 'running') this.#connection?.updateRoots();
    else if (this.#state !== 'starting' && Date.now() >= this.#retryAt) this.#start();
    await this.#ready;
  }

  /** For an outside agent, which starts the server by itself. Undefined if it may not or can't start. */
  async config(): Promise<ServerConfig | undefined> {
    if (this.#barrier) return undefined;
    try {
      const config = await this.#readConfig();
      if (!config && this.#state === 'stopped') this.#enter('input');
      return config;
    } catch (error) {
      if (this.#state === 'stopped') this.#fail({ cause: causeOf(error) });
      return undefined;
    }
  }

  async stop(): Promise<void> {
    this.#attempt += 1;
    this.#failures = this.#retryAt = 0;
    if (this.#state !== 'stopped') this.#enter('stopped');
    await this.#connection?.close();
  }

  /** It is no longer defined, though a dialog about it may still be open. */
  retire(): Promise<void> {
    this.#retired = true;
    return this.stop();
  }

  // The rest is what the user can do. Each resolves once the server has had its moment to start.

  async restart(): Promise<void> {
    await this.stop();
    await this.sync();
  }

  async approve(): Promise<void> {
    const { repository } = this.definition;
    if (repository) await this.#host.policy.allowAlways('server', [repository.approval]);
    await this.restart();
  }

  async setSwitch(isOn: boolean): Promise<void> {
    const others = this.#mcpHost.switchedOff().filter((name) => name !== this.name);
    await this.#mcpHost.setSwitchedOff(isOn ? others : [...others, this.name]);
    this.#onChange();
    await this.sync();
  }

  async setInputs(values: Map<string, string>): Promise<void> {
    for (const [id, value] of values) await this.#mcpHost.secrets.store(this.#inputKey(id), value);
    await this.restart();
  }

  async signIn(browser: Browser, signal: AbortSignal): Promise<void> {
    await this.#connection?.signIn?.inBrowser(browser, signal);
    await this.restart();
  }

  async signOut(): Promise<void> {
    await this.#connection?.signIn?.forget();
    await this.restart();
  }

  get #barrier(): ServerState | undefined {
    const { repository } = this.definition;
    if (isDisabled(this.definition)) return 'disabled';
    if (this.#mcpHost.switchedOff().includes(this.name)) return 'off';
    const isApproved = !repository || this.#host.policy.alwaysAllowed('server').includes(repository.approval);
    return isApproved ? undefined : 'approval';
  }

  #start(): void {
    this.#enter('starting');
    const started = this.#connect(++this.#attempt);
    // No turn waits for one that failed to start last time.
    if (this.isPromising)
      this.#ready = Promise.race([started, setTimeout(graceMs, undefined, { ref: false })]);
  }

  async #connect(attempt: number): Promise<void> {
    try {
      const [config, { Connection }] = await Promise.all([this.#readConfig(), import('./connection.ts')]);
      if (attempt !== this.#attempt) return;
      if (!config) return this.#enter('input');
      this.#connection = new Connection(this.name, config, this.#host, this.#mcpHost.secrets, {
        listed: (tools, summaries) => {
          this.#failures = this.#retryAt = 0;
          this.#enter('running', tools, summaries);
        },
        lost: (loss) => this.#fail(loss),
      });
      await this.#connection.open();
    } catch (error) {
      if (attempt === this.#attempt) this.#fail({ cause: causeOf(error) });
    }
  }

  /** Undefined while the user has not given all of its inputs. */
  async #readConfig(): Promise<ServerConfig | undefined> {
    const inputs = new Map<string, string>();
    for (const { id } of this.definition.inputs) {
      const value = await this.#mcpHost.secrets.get(this.#inputKey(id));
      if (value === undefined) return undefined;
      inputs.set(id, value);
    }
    this.#inputs = inputs;
    return readConfig(this.definition, { folders: this.#host.checkout.folders(), inputs });
  }

  /** A repository's server never gets a value that was given to another, or to an earlier text of its own. */
  #inputKey(id: string): string {
    return `mcp/input/${hash('sha256', JSON.stringify([this.name, this.definition.repository?.approval, id]))}`;
  }

  #fail({ cause, lastWords = '', needsSignIn }: Pick<Loss, 'cause'> & Partial<Loss>): void {
    const { editor } = this.#host;
    if (needsSignIn) {
      // Another window may sign in meanwhile. But connecting again would not bring the scope that a call lacked.
      this.#retryAt = this.#state === 'running' ? Infinity : Date.now() + firstRetryMs;
      return this.#enter('sign-in');
    }
    // One that was working is tried again at the next turn; one that keeps failing, ever more rarely.
    this.#retryAt =
      this.#state === 'running' ? 0 : Date.now() + firstRetryMs * 2 ** Math.min(this.#failures, 5);
    const said = this.#withoutKeys(lastWords);
    const lastLines = said.split('\n').slice(-3).join(' ').slice(-300);
    this.lastError = [this.#withoutKeys(cause).slice(0, 300), lastLines].filter(Boolean).join(': ');
    const message = t('The MCP server "{0}" is not available. {1}', this.name, this.lastError);
    if (this.#failures++ === 0) editor.warn(message);
    else editor.log(message);
    if (said) editor.log(said);
    this.#enter('failed');
  }

  #withoutKeys(text: string): string {
    return withoutSecrets(
      text,
      Object.fromEntries(Array.from(this.#inputs, ([id, value]) => [`key ${id}`, value])),
    );
  }

  #enter(
    state: 'stopped' | 'starting' | 'running' | 'failed' | 'input' | 'sign-in',
    tools: Tool[] = [],
    summaries: Server['summaries'] = [],
  ): void {
    this.#state = state;
    this.tools = tools;
    this.summaries = summaries;
    this.#onChange();
  }
}
