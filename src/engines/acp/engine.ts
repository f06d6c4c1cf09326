import { isDeepStrictEqual } from 'node:util';
import { t } from '@vscode/l10n';
import { type Engine, type EngineSession, TurnFailure, type Turn, type TurnRun } from '../../agent/engine.ts';
import type { Workspace } from '../../tools/workspace.ts';
import { Agent } from './agent.ts';
import { findAgent } from './config.ts';
import { explain, failure } from './failures.ts';
import { Files } from './files.ts';
import { Memory } from './memory.ts';
import { Prompts } from './prompts.ts';

interface Parts {
  name: string;
  /** `tiller.agents` as it is now, not yet validated. */
  agents: () => unknown;
  workspace: Workspace;
}

/** An outside agent as an engine. It is started by the first prompt, and again by the next if it has ended. */
export function createAcpEngine(session: EngineSession, parts: Parts): Engine {
  return new AcpEngine(session, parts);
}

class AcpEngine implements Engine {
  readonly #session: EngineSession;
  readonly #parts: Parts;
  readonly #memory: Memory;
  readonly #files: Files;
  #agent: Agent | undefined;
  /** Starts follow one another, so that a session never has two processes. */
  #starting: Promise<unknown> = Promise.resolve();
  /** A session that the agent died in loading. The next start goes without it. */
  #unloadable: string | undefined;
  #cleared = false;
  #refusal: TurnFailure | undefined;
  #disposed = false;

  constructor(session: EngineSession, parts: Parts) {
    this.#session = session;
    this.#parts = parts;
    this.#memory = new Memory(parts.name);
    this.#files = new Files(parts.workspace, session.blobs);
    session.follow((event) => {
      this.#memory.apply(event);
      if (event.type === 'context/clear') this.#cleared = true;
    });
  }

  async admit(_model: string, signal: AbortSignal): Promise<void> {
    const refusal = this.#refusal;
    this.#refusal = undefined;
    if (refusal && this.#memory.lastEnding?.outcome === 'replaced') throw refusal;
    await this.#ready(signal);
  }

  start(turn: Turn): TurnRun {
    return new Prompts({
      turn,
      session: this.#session,
      workspace: this.#parts.workspace,
      memory: this.#memory,
      files: this.#files,
      agent: () => this.#ready(turn.signal),
      refuseNext: (refusal) => (this.#refusal = refusal),
    });
  }

  async setAgentMode(modeId: string): Promise<void> {
    const agent = this.#agent;
    if (!agent) return;
    try {
      if (agent.connection.isAlive) await agent.setMode(modeId);
    } catch (error) {
      throw explain(agent.config, error);
    }
    agent.chosenMode = modeId;
  }

  async dispose(): Promise<void> {
    this.#disposed = true;
    await this.#agent?.connection.end();
  }

  #ready(signal: AbortSignal): Promise<Agent> {
    const ready = this.#starting.then(() => this.#runningOrStarted(signal));
    this.#starting = ready.catch(() => {});
    return ready;
  }

  async #runningOrStarted(signal: AbortSignal): Promise<Agent> {
    const { name, agents, workspace } = this.#parts;
    if (!workspace.trusted()) throw failure(t('Outside agents run only in a trusted workspace.'));
    const config = findAgent(agents(), name);
    const last = this.#agent;
    if (last?.connection.isAlive && !this.#cleared && isDeepStrictEqual(last.config, config)) return last;
    await last?.connection.end();
    signal.throwIfAborted();
    if (this.#disposed) throw new Error('The session was closed.');

    this.#cleared = false;
    this.#files.forgetReads();
    const agent = (this.#agent = new Agent(config, workspace, (offer) => this.#session.offer(offer)));
    agent.chosenMode = last?.chosenMode;
    const end = () => void agent.connection.end();
    signal.addEventListener('abort', end);
    const { sessionId } = this.#memory;
    let loading: string | undefined;
    try {
      await agent.initialize();
      loading = sessionId === this.#unloadable ? undefined : sessionId;
      await agent.open(loading);
      return agent;
    } catch (error) {
      if (loading && error instanceof TurnFailure && !signal.aborted) this.#unloadable = loading;
      await agent.connection.end();
      workspace.log(`The agent ${name} did not start.\n${agent.connection.lastWords()}`);
      throw explain(config, error);
    } finally {
      signal.removeEventListener('abort', end);
    }
  }
}
