import { isDeepStrictEqual } from 'node:util';
import { t } from '@vscode/l10n';
import { type Engine, type EngineSession, type Turn, TurnFailure, type TurnRun } from '../../agent/engine.ts';
import type { SessionEvent } from '../../protocol/events.ts';
import { slashCommandOf, type UserMessage } from '../../protocol/message.ts';
import type { ToolHost } from '../../tools/host.ts';
import { noticeText } from '../message-text.ts';
import { Agent } from './agent.ts';
import { Calls } from './calls.ts';
import { findAgent } from './config.ts';
import { explain, failure, needsSignIn } from './failures.ts';
import { Files } from './files.ts';
import { PromptRun } from './prompt-run.ts';
import { Memory, promptOf, type TurnContext } from './turn-context.ts';

interface Parts {
  name: string;
  host: ToolHost;
}

/** An outside agent as an engine. It is started by the first prompt, and again by the next if it has ended. */
export async function createAcpEngine(session: EngineSession, parts: Parts): Promise<Engine> {
  const engine = new AcpEngine(session, parts);
  await session.follow((event) => engine.apply(event));
  return engine;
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
    this.#files = new Files(parts.host, session.blobs);
  }

  apply(event: SessionEvent): void {
    this.#memory.apply(event);
    if (event.type === 'context/clear') this.#cleared = true;
  }

  async admit(_model: string, signal: AbortSignal): Promise<void> {
    const refusal = this.#refusal;
    this.#refusal = undefined;
    if (refusal && this.#memory.lastEnding?.outcome === 'replaced') throw refusal;
    await this.#ready(signal);
  }

  start(turn: Turn): TurnRun {
    return new Prompts(
      {
        turn,
        session: this.#session,
        host: this.#parts.host,
        memory: this.#memory,
        agent: () => this.#ready(turn.signal),
        refuseNext: (refusal) => (this.#refusal = refusal),
      },
      this.#files,
    );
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
    const { name, host } = this.#parts;
    if (!host.policy.trusted()) throw failure(t('Outside agents run only in a trusted workspace.'));
    const config = findAgent(host.policy.agents(), name);
    const last = this.#agent;
    if (last?.connection.isAlive && !this.#cleared && isDeepStrictEqual(last.config, config)) return last;
    await last?.connection.end();
    signal.throwIfAborted();
    if (this.#disposed) throw new Error('The session was closed.');

    this.#cleared = false;
    this.#files.forgetReads();
    const agent = (this.#agent = new Agent(config, host, (offer) => this.#session.offer(offer)));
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
      host.editor.log(`The agent ${name} did not start.\n${agent.connection.lastWords()}`);
      throw explain(config, error);
    } finally {
      signal.removeEventListener('abort', end);
    }
  }
}

/** Prompts in a row that only say what was not allowed. */
const followUpLimit = 10;

const carryOn = noticeText(
  'continue',
  'Your work was cut short. Check what is already done, and carry on without repeating it.',
);

/** The prompts of one turn, one at a time: what opened it, then whatever the agent could not take meanwhile. */
class Prompts implements TurnRun {
  readonly #context: TurnContext;
  readonly #calls: Calls;
  readonly #files: Files;
  #opened = false;
  /** Why calls did not run, where the agent has not been told yet. */
  readonly #untold: string[] = [];
  #followUps = 0;

  constructor(context: TurnContext, files: Files) {
    this.#files = files;
    this.#context = context;
    this.#calls = new Calls(context);
  }

  async respond(): Promise<void> {
    const { turn } = this.#context;
    let due = this.#opened ? turn.noticesPending : await this.#open();
    while (due || turn.steeringPending) due = await this.#send([]);
  }

  /** A command can share its turn with steering that Send Now carried over, but not its prompt. */
  async #open(): Promise<boolean> {
    const { turn } = this.#context;
    this.#opened = true;
    if (turn.continues) return this.#send(turn.opening, true);
    const last = turn.opening.at(-1);
    if (!last?.text.trimStart().startsWith('/')) return this.#send(turn.opening);
    if (turn.opening.length > 1) await this.#send(turn.opening.slice(0, -1));
    const command = slashCommandOf(last)?.name;
    if (command === 'clear') {
      turn.record({ type: 'context/clear' });
      return false;
    }
    const { commands } = await this.#context.agent();
    if (command === 'compact' && commands?.every(({ name }) => name !== command)) {
      turn.record({ type: 'note', text: t('This agent has no /compact command.') });
      return false;
    }
    return this.#send([last]);
  }

  /** Resolves to whether the agent must be prompted again. */
  async #send(opening: readonly UserMessage[], continues = false): Promise<boolean> {
    const { turn, memory, host } = this.#context;
    turn.beforeRequest();
    const agent = await this.#context.agent();
    try {
      const follows = await agent.follow(turn.mode);
      // Whatever refuses the prompt comes before the steering is taken, which then returns to the queue.
      turn.beforeRequest();
      if (!follows && opening.length > 0) this.#noteUnknownMode();
      const knowsTask = this.#adopt(agent) && memory.task.begun;
      const messages = [...(continues && !knowsTask ? memory.task.messages : opening)];
      // Steering after a slash command would be read as its argument.
      if (!messages[0]?.text.trimStart().startsWith('/')) messages.push(...turn.takeSteering());
      const notices = [
        ...turn.takeNotices().map(({ label, text }) => noticeText(label, text)),
        ...this.#untold.splice(0),
      ];
      if (continues) notices.push(carryOn);
      if (messages.length + notices.length === 0) return false;
      this.#count(messages);
      const response = new PromptRun(this.#context, agent, this.#calls, this.#files, this.#untold);
      return await response.run(promptOf(this.#context, agent, messages, notices));
    } catch (error) {
      // It reads its credentials as it starts.
      if (needsSignIn(error)) await agent.connection.end();
      if (!turn.signal.aborted)
        host.editor.log(`The agent ${agent.config.name} failed.\n${agent.connection.lastWords()}`);
      throw explain(agent.config, error);
    }
  }

  /** Logs the agent's session if it is new. False if the agent lacks a part of the conversation. */
  #adopt({ config: { name }, sessionId }: Agent): boolean {
    const { turn, memory } = this.#context;
    const isNew = sessionId !== memory.sessionId;
    const lacks = isNew ? memory.hasHistory || memory.sessionId !== undefined : memory.missedTurns;
    if (isNew) turn.record({ type: 'agent/session', agent: name, agentSessionId: sessionId });
    if (lacks) {
      const text = isNew
        ? t('The agent "{0}" starts without the history of this session.', name)
        : t('The agent "{0}" has not seen the turns of other models.', name);
      turn.record({ type: 'note', text });
    }
    memory.missedTurns = false;
    return !lacks;
  }

  #noteUnknownMode(): void {
    const { turn } = this.#context;
    if (turn.mode !== 'plan') return;
    const text = t(
      'This agent has no read-only mode. Tiller can refuse only the changes that it asks about.',
    );
    turn.record({ type: 'note', text });
  }

  #count(messages: UserMessage[]): void {
    this.#followUps = messages.length > 0 ? 0 : this.#followUps + 1;
    if (this.#followUps <= followUpLimit) return;
    throw new TurnFailure({ reason: 'step-cap', message: t('The agent keeps trying what is not allowed.') });
  }
}
