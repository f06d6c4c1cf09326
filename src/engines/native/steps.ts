import { t } from '@vscode/l10n';
import { TurnFailure, type TurnRun } from '../../agent/engine.ts';
import type { ModelError, Reply } from '../../models/model.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { SlashCommand } from '../../protocol/message.ts';
import type { Failure } from '../../protocol/turn.ts';
import { Background } from './calls/background.ts';
import { type Call, openCalls, showCalls } from './calls/call.ts';
import { Deferred } from './calls/deferred.ts';
import { Scheduler } from './calls/scheduler.ts';
import { compact, isNearlyFull } from './compaction.ts';
import { saysSomething } from './model-messages.ts';
import { carryOn } from './notices.ts';
import { Progress } from './progress.ts';
import { streamReply, usageOf } from './reply.ts';
import { modelFailure, Retries } from './retries.ts';
import { briefing } from './system-prompt.ts';
import type { TurnContext } from './turn-context.ts';

/** The steps of one turn. Each time round the loop makes one request, so a retry takes steering too. */
export class Steps implements TurnRun {
  readonly #context: TurnContext;
  readonly #background: Background;
  readonly #deferred = new Deferred();
  readonly #scheduler: Scheduler;
  readonly #progress: Progress;
  #retries: Retries;
  /** The history holds something that the model must answer. */
  #replyDue = false;
  /** Once for each reply is all that compaction can do. */
  #compacted = false;
  /** How long the history was when `respond` last returned. */
  #lengthAtRest: number | undefined;

  constructor(context: TurnContext) {
    this.#context = context;
    this.#background = new Background(context);
    this.#scheduler = new Scheduler(context, this.#background, this.#deferred);
    this.#progress = new Progress(context);
    this.#retries = new Retries(context);
  }

  async respond(): Promise<void> {
    const { history } = this.#context;
    if (this.#lengthAtRest !== undefined) this.#replyDue = history.messages.length > this.#lengthAtRest;
    else await this.#open();
    await this.#work();
    this.#lengthAtRest = history.messages.length;
  }

  /** A failed turn lets its commands finish. An aborted one is ending them. */
  async settle({ message }: Failure): Promise<void> {
    const { turn, session } = this.#context;
    if (this.#background.running && !turn.signal.aborted) {
      session.record({
        type: 'note',
        text: t('This turn failed, and ends when its commands do: {0}', message),
      });
      turn.setActivity({ kind: 'background' });
    }
    await this.#background.allEnded();
  }

  async #open(): Promise<void> {
    const { turn, history } = this.#context;
    const { command } = history;
    this.#replyDue = !command || command.replyDue;
    if (command) await this.#runCommand(command);
    else if (turn.continues) turn.record(carryOn);
  }

  async #work(): Promise<void> {
    const { turn } = this.#context;
    while (!turn.signal.aborted) {
      if (this.#background.takeEndings()) this.#replyDue = true;
      if (!this.#replyDue && !turn.steeringPending) {
        if (!this.#background.running) return;
        turn.setActivity({ kind: 'background' });
        await this.#background.nextEndingOrSteering();
      } else if (!this.#compacted && isNearlyFull(this.#context)) {
        await this.#compact();
      } else {
        await this.#step();
      }
    }
  }

  async #runCommand({ name, argument }: SlashCommand): Promise<void> {
    const { turn, toolbox } = this.#context;
    if (name === 'compact') {
      if (!(await this.#compact(argument)))
        turn.record({ type: 'note', text: t('There is nothing to compact.') });
      return;
    }
    turn.record({ type: 'context/clear' });
    toolbox.forgetReads();
  }

  #compact(hint?: string): Promise<boolean> {
    this.#compacted = true;
    return compact(this.#context, {
      hint,
      keepUnanswered: this.#replyDue,
      addendum: this.#deferred.reminder(),
    });
  }

  async #step(): Promise<void> {
    const { turn, history, project, reports } = this.#context;
    turn.setActivity({ kind: 'replying' });
    // Whatever refuses the request comes before the steering is taken, which then returns to the queue.
    this.#progress.checkStepCap();
    turn.beforeRequest();
    const events = briefing(history, project, turn.mode);
    if (events.length > 0) turn.record(...events);
    if (turn.takeSteering().length > 0) {
      this.#replyDue = true;
      this.#progress.heardFromUser();
    }
    // A listener may have taken the steering back, and it was all there was to answer.
    if (!this.#replyDue) return;
    if (history.messages.at(-1)?.role === 'assistant') turn.record(carryOn);

    reports.hold();
    let reply: Reply;
    let calls: Call[];
    try {
      reply = await streamReply(this.#context);
      calls = this.#record(reply);
    } finally {
      reports.release();
    }
    if (reply.stop === 'error') return this.#recover(reply.error);
    if (reply.stop === 'length') {
      throw new TurnFailure({
        reason: 'output-limit',
        message: t('The reply reached the model’s output limit.'),
      });
    }

    this.#retries = new Retries(this.#context);
    this.#compacted = false;
    this.#replyDue = calls.length > 0 || reply.stop === 'aborted' || !saysSomething(reply.content);
    if (calls.length > 0) await this.#scheduler.run(calls);
    if (!turn.signal.aborted) this.#progress.review(reply, calls);
  }

  /** The reply, its usage and its calls are one append. */
  #record(reply: Reply): Call[] {
    const { turn, model, toolbox } = this.#context;
    const failed = reply.stop === 'error';
    const retried = failed && this.#retries.allow(reply.error);
    const content = reply.content.filter(({ type }) => !retried && !(failed && type === 'call'));
    const ending: EngineEvent =
      content.length === 0
        ? { type: 'assistant/discard' }
        : { type: 'assistant/message', model: model.id, content, ...(reply.stop !== 'end' && { cut: true }) };
    const calls = openCalls(content, toolbox);
    turn.record(ending, usageOf(reply, model), ...showCalls(calls));
    return calls;
  }

  async #recover(error: ModelError): Promise<void> {
    if (this.#retries.allow(error)) return this.#retries.wait(error);
    if (error.kind !== 'context-overflow') throw modelFailure(error);
    if (!this.#compacted && (await this.#compact())) return;
    throw modelFailure({ ...error, remedy: 'select-model' });
  }
}
