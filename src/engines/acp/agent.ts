import {
  type AgentCapabilities,
  client,
  type ClientApp,
  type ContentBlock,
  type LoadSessionResponse,
  type NewSessionResponse,
  type PromptResponse,
  PROTOCOL_VERSION,
  type ReadTextFileRequest,
  type ReadTextFileResponse,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type SessionUpdate,
  type WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { Mode } from '../../protocol/settings.ts';
import type { AgentCommand, AgentOffer } from '../../protocol/turn.ts';
import type { ToolHost } from '../../tools/host.ts';
import type { AgentConfig } from './config.ts';
import { Connection } from './connection.ts';
import { agentModeFor, type AgentModes, field, isCodex, readModes, textField } from './dialects.ts';
import { failure, needsSignIn } from './failures.ts';

/** Takes what an agent sends while it answers a prompt. `withdrawn` is aborted if it stops waiting. */
export interface Listener {
  update(update: SessionUpdate): void;
  permission(request: RequestPermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse>;
  read(request: ReadTextFileRequest, withdrawn: AbortSignal): Promise<ReadTextFileResponse>;
  write(request: WriteTextFileRequest, withdrawn: AbortSignal): Promise<void>;
}

/** Invalid request, unknown method, invalid parameters: the agent did nothing with it. */
const refusals = new Set([-32600, -32601, -32602]);

/** One running agent, with the one session that we have in it. */
export class Agent {
  readonly config: AgentConfig;
  readonly connection: Connection;
  sessionId = '';
  steerable = false;
  isCodex = false;
  /** Undefined until the agent has listed them. */
  commands: AgentCommand[] | undefined;
  /** The mode that the user chose from the agent's own. */
  chosenMode: string | undefined;
  /** US dollars, as the agent last reported them for the whole session. */
  cost = 0;
  /** Its notices so far. Some come again with every prompt. */
  readonly noticed = new Set<string>();
  readonly #host: ToolHost;
  readonly #onOffer: (offer: AgentOffer) => void;
  #capabilities: AgentCapabilities = {};
  #modes: AgentModes = { modes: [] };
  #listener: Listener | undefined;

  constructor(config: AgentConfig, host: ToolHost, onOffer: (offer: AgentOffer) => void) {
    this.config = config;
    this.#host = host;
    this.#onOffer = onOffer;
    this.connection = new Connection(config, host.checkout, this.#app());
  }

  get takesImages(): boolean {
    return this.#capabilities.promptCapabilities?.image ?? false;
  }

  async initialize(): Promise<void> {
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
      throw failure(t('The agent "{0}" speaks another version of the protocol.', this.config.name));
    this.#capabilities = answer.agentCapabilities ?? {};
    this.steerable = field(answer._meta?.steering, 'supported') === true;
    this.isCodex = isCodex(answer);
  }

  /** Goes on with the `earlier` session where the agent can, and otherwise starts a new one. */
  async open(earlier: string | undefined): Promise<void> {
    const { additionalDirectories } = this.#capabilities.sessionCapabilities ?? {};
    const others = this.#host.checkout.folders().map(({ path }) => path);
    const place = {
      cwd: this.#host.checkout.startFolder,
      mcpServers: [],
      ...(additionalDirectories && others.length > 1 && { additionalDirectories: others.slice(1) }),
    };
    const reopened = earlier ? await this.#reopen({ ...place, sessionId: earlier }) : undefined;
    const opened =
      reopened ??
      (await this.connection.ask<NewSessionResponse>((agent) => agent.request('session/new', place)));
    this.sessionId = opened.sessionId;
    this.#modes = readModes(opened);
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

  async prompt(prompt: ContentBlock[], listener: Listener): Promise<PromptResponse | undefined> {
    this.#listener = listener;
    try {
      return await this.connection.prompt((agent) =>
        agent.request('session/prompt', { sessionId: this.sessionId, prompt }),
      );
    } finally {
      this.#listener = undefined;
    }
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

  async #reopen(params: { sessionId: string; cwd: string; mcpServers: never[] }) {
    const { loadSession, sessionCapabilities } = this.#capabilities;
    if (!loadSession && !sessionCapabilities?.resume) return undefined;
    try {
      // Loading replays the conversation, which nothing listens to: the transcript has it already.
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
      this.connection.answering(async () => {
        if (!this.#listener) throw new RequestError(-32603, 'Not allowed: no prompt is running.');
        return respond(this.#listener);
      });
    return client({ name: 'tiller' })
      .onNotification('session/update', ({ params }) => this.#update(params))
      .onRequest('session/request_permission', ({ params, signal }) =>
        answer((listener) => listener.permission(params, signal)),
      )
      .onRequest('fs/read_text_file', ({ params, signal }) =>
        answer((listener) => listener.read(params, signal)),
      )
      .onRequest('fs/write_text_file', async ({ params, signal }) => {
        await answer((listener) => listener.write(params, signal));
        return {};
      });
  }

  #update({ sessionId, update }: SessionNotification): void {
    if (this.sessionId && sessionId !== this.sessionId) return;
    switch (update.sessionUpdate) {
      case 'available_commands_update':
        this.commands = update.availableCommands.map(({ name, description }) => ({ name, description }));
        return this.#offer();
      case 'current_mode_update':
        return this.#modeChanged(update.currentModeId);
      case 'config_option_update':
        return this.#modeChanged(readModes(update).modeId);
      default:
        this.#listener?.update(update);
    }
  }

  #modeChanged(modeId: string | undefined): void {
    if (modeId === undefined) return;
    // The agent has left the user's choice, as it does when a plan is accepted.
    if (this.#listener && this.#modes.modeId === this.chosenMode && modeId !== this.chosenMode)
      this.chosenMode = undefined;
    this.#modes.modeId = modeId;
    this.#offer();
  }

  #offer(): void {
    const { modes, modeId } = this.#modes;
    this.#onOffer({ commands: this.commands ?? [], modes, modeId });
  }
}
