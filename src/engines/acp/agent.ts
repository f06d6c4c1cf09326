import {
  type AgentCapabilities,
  client,
  type ClientApp,
  type ContentBlock,
  type LoadSessionResponse,
  type NewSessionRequest,
  type NewSessionResponse,
  type PromptResponse,
  PROTOCOL_VERSION,
  RequestError,
  type SessionConfigOption,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { Environment } from '../../checkout/environment.ts';
import type { Mode } from '../../protocol/settings.ts';
import type { AgentCommand, AgentOffer, AgentOption } from '../../protocol/turn.ts';
import type { ToolHost } from '../../tools/host.ts';
import type { AgentConfig, Setup } from './config.ts';
import { Connection } from './connection.ts';
import { claudeProgress, dialectOf, field, textField, usualDialect } from './dialects.ts';
import { failure, needsSignIn } from './failures.ts';
import { type Listener, Listening } from './listening.ts';
import { agentModeFor, type AgentModes, modelList, readModes, readOptions } from './options.ts';
import { serversFor } from './servers.ts';
import { isOutput } from './steps.ts';

interface Hooks {
  offered(offer: AgentOffer): void;
  /** It has begun to work with no prompt. */
  beganOwnWork(): void;
}

/** Invalid request, unknown method, invalid parameters: the agent did nothing with it. */
const refusals = new Set([-32600, -32601, -32602]);

/** One running agent, with the one session that we have in it. */
export class Agent {
  readonly setup: Setup;
  readonly config: AgentConfig;
  readonly connection: Connection;
  readonly listening: Listening;
  sessionId = '';
  steerable = false;
  dialect = usualDialect;
  /** Undefined until the agent has listed them. */
  commands: AgentCommand[] | undefined;
  /** The mode that the user chose from the agent's own. */
  chosenMode: string | undefined;
  /** US dollars, as the agent last reported them for the whole session. */
  cost = 0;
  /** Its notices so far. Some come again with every prompt. */
  readonly noticed = new Set<string>();
  /** What its start showed that the user should know. The next turn puts these in the transcript. */
  readonly notes: string[] = [];
  readonly #host: ToolHost;
  readonly #hooks: Hooks;
  #capabilities: AgentCapabilities = {};
  #modes: AgentModes = { modes: [] };
  #options: AgentOption[] = [];

  constructor(setup: Setup, env: Environment, host: ToolHost, hooks: Hooks) {
    this.setup = setup;
    this.config = setup.config;
    this.#host = host;
    this.#hooks = hooks;
    this.listening = new Listening(() => hooks.beganOwnWork());
    this.connection = new Connection(setup, env, host.checkout, this.#app());
  }

  get takesImages(): boolean {
    return this.#capabilities.promptCapabilities?.image ?? false;
  }

  async initialize(): Promise<void> {
    const { name } = this.config;
    const answer = await this.connection.ask((agent) =>
      agent.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientCapabilities: {
          fs: { readTextFile: true, writeTextFile: true },
          session: { notices: {} },
          _meta: { terminal_output: true, terminal_output_delta: true },
        },
      }),
    );
    if (field(answer, 'protocolVersion') !== PROTOCOL_VERSION)
      throw failure(t('The agent "{0}" speaks another version of the protocol.', name));
    this.#capabilities = answer.agentCapabilities ?? {};
    this.steerable = field(answer._meta?.steering, 'supported') === true;
    this.dialect = dialectOf(answer);
    const { steersIn } = this.dialect;
    if (this.steerable || !steersIn) return;
    // Nor will it know how to echo.
    this.dialect = { ...usualDialect, ...this.dialect };
    this.notes.push(
      t(
        'Version {1} of the agent "{0}" can’t be steered during a response. Version {2} can. Install it with Node {3} or later: on an older Node, npm picks an old version.',
        name,
        textField(answer.agentInfo, 'version') ?? '?',
        steersIn.version,
        steersIn.node,
      ),
    );
  }

  /** Goes on with the `earlier` session where the agent can, and otherwise starts a new one. */
  async open(earlier: string | undefined): Promise<void> {
    const { sessionCapabilities, mcpCapabilities } = this.#capabilities;
    const others = this.#host.checkout.folders().map(({ path }) => path);
    const { given, leftOut } = serversFor(this.setup.servers, mcpCapabilities);
    for (const server of leftOut)
      this.notes.push(t('The agent "{0}" can’t use the MCP server "{1}".', this.config.name, server));
    const place = {
      cwd: this.#host.checkout.startFolder,
      mcpServers: given,
      ...(sessionCapabilities?.additionalDirectories &&
        others.length > 1 && { additionalDirectories: others.slice(1) }),
      _meta: this.dialect.sessionMeta,
    };
    const reopened = earlier ? await this.#reopen({ ...place, sessionId: earlier }) : undefined;
    const opened =
      reopened ??
      (await this.connection.ask<NewSessionResponse>((agent) => agent.request('session/new', place)));
    this.sessionId = opened.sessionId;
    this.#modes = readModes(opened);
    this.#options = readOptions(opened);
    this.#offer();
  }

  /** Puts the agent in the mode of its own that suits ours. False if it has none that is known to. */
  async follow(mode: Mode): Promise<boolean> {
    const modeId = agentModeFor(mode, this.#modes, this.chosenMode);
    if (modeId && modeId !== this.#modes.modeId) await this.setMode(modeId);
    return modeId !== undefined;
  }

  async setMode(modeId: string): Promise<void> {
    const { sessionId } = this;
    const { configId } = this.#modes;
    await this.connection.ask<unknown>((agent) =>
      configId
        ? agent.request('session/set_config_option', { sessionId, configId, value: modeId })
        : agent.request('session/set_mode', { sessionId, modeId }),
    );
    this.#modes.modeId = modeId;
    this.#offer();
  }

  /** False, with nothing sent, if the agent does not offer that. */
  async setOption(category: AgentOption['category'], value: string): Promise<boolean> {
    const { sessionId } = this;
    const option = this.#options.find((offered) => offered.category === category);
    if (option?.value === value) return true;
    if (!option?.choices.some(({ id }) => id === value)) return false;
    const answer = await this.connection.ask<{ configOptions?: SessionConfigOption[] } | null>((agent) =>
      option.id === modelList
        ? agent.request(modelList, { sessionId, modelId: value })
        : agent.request('session/set_config_option', { sessionId, configId: option.id, value }),
    );
    this.#options = this.#options.map((other) => (other.id === option.id ? { ...other, value } : other));
    // Another model may have other levels of thinking.
    this.#optionsChanged(answer?.configOptions);
    return true;
  }

  prompt(prompt: ContentBlock[], listener: Listener): Promise<PromptResponse | undefined> {
    return this.listening.during(listener, () =>
      this.connection.prompt((agent) =>
        agent.request('session/prompt', { sessionId: this.sessionId, prompt }),
      ),
    );
  }

  followOwnWork(listener: Listener, isBusy: () => boolean, cancelled: AbortSignal): Promise<PromptResponse> {
    return this.listening.during(listener, () =>
      this.connection.watch(this.listening.ownWorkEnded(isBusy, cancelled)),
    );
  }

  async steer(prompt: ContentBlock[]): Promise<'taken' | 'refused' | 'uncertain'> {
    const params = {
      sessionId: this.sessionId,
      prompt,
      _meta: { steering: { idleBehavior: 'promptRequired' } },
    };
    try {
      const answer = await this.connection.ask((agent) => agent.request('_session/steering', params));
      const outcome = textField(answer, 'outcome');
      if (outcome === 'injected') return 'taken';
      return outcome === 'promptRequired' ? 'refused' : 'uncertain';
    } catch (error) {
      return error instanceof RequestError && refusals.has(error.code) ? 'refused' : 'uncertain';
    }
  }

  async #reopen(params: NewSessionRequest & { sessionId: string }) {
    const { loadSession, sessionCapabilities } = this.#capabilities;
    if (!loadSession && !sessionCapabilities?.resume) return undefined;
    try {
      const method = sessionCapabilities?.resume ? 'session/resume' : 'session/load';
      const answer = await this.connection.ask((agent) => agent.request<LoadSessionResponse>(method, params));
      return { ...answer, sessionId: params.sessionId };
    } catch (error) {
      if (!(error instanceof RequestError) || needsSignIn(error)) throw error;
      this.#host.editor.log(`The agent ${this.config.name} could not load its session: ${error.message}`);
      return undefined;
    }
  }

  #app(): ClientApp {
    const answer = <Result>(respond: (listener: Listener) => Promise<Result>) =>
      this.connection.answering(
        () => new Promise<Result>((resolve) => this.listening.tell((to) => resolve(respond(to)), true)),
      );
    return client({ name: 'tiller' })
      .onNotification('session/update', ({ params }) => this.#update(params))
      .onNotification(
        '_claude/sdkMessage',
        (params) => claudeProgress(field(params, 'message')),
        ({ params }) => params && this.listening.progress(params),
      )
      .onRequest('session/request_permission', ({ params, signal }) => {
        const toolCall = this.dialect.call?.(params.toolCall) ?? params.toolCall;
        return answer((listener) => listener.permission({ ...params, toolCall }, signal));
      })
      .onRequest('fs/read_text_file', async ({ params, signal }) => {
        try {
          return await answer((listener) => listener.read(params, signal));
        } catch (error) {
          const isMissing = field(error, 'code') === RequestError.resourceNotFound().code;
          if (isMissing && this.dialect.missingFileIsEmpty) return { content: '' };
          throw error;
        }
      })
      .onRequest('fs/write_text_file', async ({ params, signal }) => {
        if (!this.dialect.writesItself) await answer((listener) => listener.write(params, signal));
        return {};
      });
  }

  #update({ sessionId, update: sent }: SessionNotification): void {
    if (this.sessionId && sessionId !== this.sessionId) return;
    const update = this.dialect.update?.(sent) ?? sent;
    switch (update.sessionUpdate) {
      case 'available_commands_update':
        this.commands = update.availableCommands.map(({ name, description }) => ({ name, description }));
        return this.#offer();
      case 'current_mode_update':
        return this.#modeChanged(update.currentModeId);
      case 'config_option_update':
        this.#optionsChanged(update.configOptions);
        return this.#modeChanged(readModes(update).modeId);
      default:
        this.listening.tell((listener) => listener.update(update), isOutput(update));
    }
  }

  #optionsChanged(configOptions: SessionConfigOption[] | undefined): void {
    const listed = this.#options.filter(({ id }) => id === modelList);
    if (configOptions) this.#options = [...listed, ...readOptions({ configOptions })];
    this.#offer();
  }

  #modeChanged(modeId: string | undefined): void {
    if (modeId === undefined) return;
    // The agent has left the user's choice, as it does when a plan is accepted.
    if (this.listening.isOn && this.#modes.modeId === this.chosenMode && modeId !== this.chosenMode)
      this.chosenMode = undefined;
    this.#modes.modeId = modeId;
    this.#offer();
  }

  #offer(): void {
    const { modes, modeId } = this.#modes;
    this.#hooks.offered({ commands: this.commands ?? [], modes, modeId, options: this.#options });
  }
}
