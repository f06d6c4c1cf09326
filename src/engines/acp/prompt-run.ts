import type { ContentBlock, SessionUpdate } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import { noticeText } from '../message-text.ts';
import type { Agent, Listener } from './agent.ts';
import type { Calls } from './calls.ts';
import { field, reportsFailure } from './dialects.ts';
import { failure, stopFailure } from './failures.ts';
import { Files } from './files.ts';
import { Permissions } from './permissions.ts';
import { Steering, unconfirmed } from './steering.ts';
import type { TurnContext } from './turn-context.ts';
import { Updates } from './updates.ts';

/** How long an agent has to end its response after a cancel, and to answer for steering after that end. */
const graceMs = 3000;

/** One prompt and all that happens until the agent has answered it. */
export class PromptRun {
  readonly #context: TurnContext;
  readonly #agent: Agent;
  readonly #calls: Calls;
  readonly #files: Files;
  readonly #untold: string[];
  readonly #updates: Updates;
  readonly #steering: Steering;
  readonly #permissions: Permissions;
  /** Aborted when the response is cancelled or over. From then on nothing is allowed. */
  readonly #closed = new AbortController();
  #cancelTimer: NodeJS.Timeout | undefined;
  /** Why we cancelled, if the user did not. */
  #error: unknown;
  #reportedFailure = false;

  constructor(context: TurnContext, agent: Agent, calls: Calls, files: Files, untold: string[]) {
    this.#context = context;
    this.#agent = agent;
    this.#calls = calls;
    this.#files = files;
    this.#untold = untold;
    this.#updates = new Updates(context, agent, calls);
    const { signal } = this.#closed;
    this.#steering = new Steering(context, agent, untold, {
      closed: signal,
      taken: () => {
        this.#updates.endReply();
        calls.markSteered();
      },
      failed: (error) => this.#cancel(error),
    });
    this.#permissions = new Permissions(context, calls, this.#steering, signal);
  }

  /** Resolves to whether the agent must be prompted again. */
  async run(prompt: ContentBlock[]): Promise<boolean> {
    const { turn } = this.#context;
    turn.signal.throwIfAborted();
    const onAbort = () => this.#cancel();
    turn.signal.addEventListener('abort', onAbort);
    const answered = this.#agent.prompt(prompt, this.#listener());
    const stopListening = this.#followTurn();
    const answer = await answered.catch((error: unknown) => void (this.#error ??= error));
    const stopReason = answer?.stopReason;
    clearTimeout(this.#cancelTimer);
    turn.signal.removeEventListener('abort', onAbort);
    stopListening();
    this.#closed.abort();

    await this.#settleSteering();
    await this.#permissions.settled();
    this.#steering.end(stopReason);
    this.#updates.endReply(stopReason !== 'end_turn');
    this.#updates.endStep(field(answer, 'usage'));
    this.#calls.countUnfinished();
    turn.signal.throwIfAborted();
    if (this.#error) throw this.#error;
    if (this.#reportedFailure) throw failure(t('The agent’s model failed. Its last message says why.'));
    if (stopReason === 'end_turn') return this.#permissions.owesReason && this.#untold.length > 0;
    if (stopReason !== 'cancelled' || !this.#permissions.refusedAny) throw stopFailure(stopReason);
    // Some agents take a refused permission for the end of the response.
    if (this.#untold.length === 0)
      this.#untold.push(noticeText('continue', 'Only that call was refused. Carry on.'));
    return true;
  }

  #listener(): Listener {
    const files = this.#files;
    const permissions = this.#permissions;
    const inOrder = <Result>(answer: () => Promise<Result>) => {
      this.#updates.endReply();
      return permissions.track(answer());
    };
    return {
      update: (update) => this.#update(update),
      permission: (request, withdrawn) => inOrder(() => permissions.answer(request, withdrawn)),
      read: (request, withdrawn) => permissions.track(files.read(request, permissions, withdrawn)),
      write: (request, withdrawn) => inOrder(() => files.write(request, permissions, withdrawn)),
    };
  }

  #update(update: SessionUpdate): void {
    try {
      this.#reportedFailure ||= reportsFailure(update);
      this.#steering.observe(update);
      this.#updates.apply(update);
    } catch (error) {
      this.#cancel(error);
    }
  }

  #followTurn(): () => void {
    const { turn } = this.#context;
    let { mode } = turn;
    this.#steering.start();
    return turn.onInput(() => {
      this.#steering.send();
      if (turn.mode === mode) return;
      mode = turn.mode;
      this.#agent.follow(mode).catch((error: unknown) => this.#cancel(error));
    });
  }

  #cancel(error?: unknown): void {
    this.#error ??= error;
    if (this.#closed.signal.aborted) return;
    const { connection, sessionId, config } = this.#agent;
    connection.cancel(sessionId);
    this.#closed.abort();
    this.#cancelTimer = setTimeout(() => {
      const ignored = failure(t('The agent "{0}" did not stop when asked, so it was ended.', config.name));
      this.#context.session.record({ type: 'note', text: ignored.message });
      this.#context.refuseNext(ignored);
      void connection.end(ignored);
    }, graceMs);
  }

  async #settleSteering(): Promise<void> {
    const { connection } = this.#agent;
    const timer = setTimeout(() => void connection.end(), graceMs);
    await this.#steering.sent();
    clearTimeout(timer);
    if (!this.#steering.isUncertain) return;
    // It may yet act on the steering, with nobody listening.
    await connection.end();
    if (this.#context.turn.signal.aborted) this.#context.refuseNext(unconfirmed());
  }
}
