import type { PromptResponse, StopReason } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { UserMessage } from '../../protocol/message.ts';
import { noticeText } from '../message-text.ts';
import type { Agent } from './agent.ts';
import type { Calls } from './calls.ts';
import { field, reportsFailure } from './dialects.ts';
import { failure, stopFailure } from './failures.ts';
import { Files } from './files.ts';
import type { Listener } from './listening.ts';
import { Permissions } from './permissions.ts';
import { Steering, unconfirmed } from './steering.ts';
import { isOutput } from './steps.ts';
import { isCommand, type TurnContext } from './turn-context.ts';
import { Updates } from './updates.ts';

/** How long an agent has to end its response after a cancel, and to answer for steering after that end. */
const graceMs = 3000;

/** One prompt and all that happens until the agent has answered it, or one stretch of work that it began itself. */
export class PromptRun {
  readonly #context: TurnContext;
  readonly #agent: Agent;
  readonly #calls: Calls;
  readonly #files: Files;
  readonly #updates: Updates;
  readonly #steering: Steering;
  readonly #permissions: Permissions;
  /** Aborted when the response is cancelled or over. From then on nothing is allowed. */
  readonly #closed = new AbortController();
  #cancelTimer: NodeJS.Timeout | undefined;
  /** Why we cancelled, if the user did not. */
  #error: unknown;
  #reportedFailure = false;
  /** The kinds of output that the response has had. */
  readonly #output = new Set<string>();
  #cancelledInCall = false;

  constructor(context: TurnContext, agent: Agent, calls: Calls, files: Files) {
    this.#context = context;
    this.#agent = agent;
    this.#calls = calls;
    this.#files = files;
    this.#updates = new Updates(context, agent, calls);
    const { signal } = this.#closed;
    this.#steering = new Steering(context, agent, {
      closed: signal,
      taken: () => {
        this.#updates.endReply();
        calls.markSteered();
      },
      failed: (error) => this.#cancel(error),
    });
    this.#permissions = new Permissions(context, calls, this.#steering, signal);
  }

  /** These two resolve to whether the agent must be prompted again. */
  prompt(messages: readonly UserMessage[]): Promise<boolean> {
    return this.#run(true, async () => {
      const answer = await this.#agent.prompt(this.#steering.prompt(messages), this.#listener());
      const isBlank = answer?.stopReason === 'end_turn' && this.#output.size === 0 && !isCommand(messages[0]);
      if (isBlank && this.#agent.dialect.forgetsCutPrompts) throw stopFailure(undefined);
      return answer;
    });
  }

  followOwnWork(): Promise<boolean> {
    const isBusy = () => this.#calls.areOpen || this.#permissions.areAnswering;
    return this.#run(false, () => this.#agent.followOwnWork(this.#listener(), isBusy, this.#closed.signal));
  }

  /** Sends the notices that are untold, if the agent can take them now. */
  tell(): void {
    this.#steering.send(true);
  }

  async #run(isPrompted: boolean, begin: () => Promise<PromptResponse | undefined>): Promise<boolean> {
    const { turn, untold } = this.#context;
    turn.signal.throwIfAborted();
    const answered = begin();
    const onAbort = () => this.#cancel();
    turn.signal.addEventListener('abort', onAbort);
    if (turn.signal.aborted) onAbort();
    this.#steering.start(isPrompted);
    const stopListening = this.#followTurn();
    const answer = await answered.catch((error: unknown) => void (this.#error ??= error));
    const stopReason = answer?.stopReason;
    clearTimeout(this.#cancelTimer);
    turn.signal.removeEventListener('abort', onAbort);
    stopListening();
    this.#closed.abort();

    await this.#settleSteering();
    await this.#permissions.settled();
    this.#files.ownEdits.record(this.#context, true);
    this.#steering.end(stopReason, this.#isForgotten(stopReason));
    this.#updates.endReply(stopReason !== 'end_turn');
    this.#updates.endStep(field(answer, 'usage'));
    this.#calls.countUnfinished();
    turn.signal.throwIfAborted();
    if (this.#error) throw this.#error;
    if (this.#reportedFailure) throw failure(t('The agent’s model failed. Its last message says why.'));
    if (stopReason === 'end_turn') return this.#permissions.owesReason && untold.some(({ lasts }) => !lasts);
    if (stopReason !== 'cancelled' || !this.#permissions.refusedAny) throw stopFailure(stopReason);
    // Some agents take a refused permission for the end of the response.
    if (untold.length === 0)
      untold.push({ text: noticeText('continue', 'Only that call was refused. Carry on.') });
    return true;
  }

  #isForgotten(stopReason: StopReason | undefined): boolean {
    if (!this.#agent.dialect.forgetsCutPrompts) return false;
    if (stopReason === 'cancelled') return !this.#cancelledInCall;
    return stopReason === undefined && !this.#output.has('tool_call');
  }

  #listener(): Listener {
    const files = this.#files;
    const permissions = this.#permissions;
    const inOrder = <Result>(answer: () => Promise<Result>) => {
      this.#record(() => this.#steering.responded());
      this.#record(() => this.#updates.endReply());
      return permissions.track(answer());
    };
    return {
      update: (update) =>
        this.#record(() => {
          this.#reportedFailure ||= reportsFailure(update);
          if (isOutput(update)) this.#output.add(update.sessionUpdate);
          this.#steering.observe(update);
          this.#updates.apply(update);
          files.ownEdits.record(this.#context);
        }),
      echo: (firstText) => this.#record(() => this.#steering.echoed(firstText)),
      permission: (request, withdrawn) =>
        inOrder(() =>
          this.#steering.whileAsking(() => permissions.answer(request, withdrawn, files.ownEdits)),
        ),
      read: (request, withdrawn) => permissions.track(files.read(request, permissions, withdrawn)),
      write: (request, withdrawn) => inOrder(() => files.write(request, permissions, withdrawn)),
    };
  }

  /** The agent must not go on when the log can't take what it does. */
  #record(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.#cancel(error);
    }
  }

  #followTurn(): () => void {
    const { turn } = this.#context;
    let { mode } = turn;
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
    this.#cancelledInCall = this.#calls.areOpen;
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
