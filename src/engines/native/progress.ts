import { hash } from 'node:crypto';
import { t } from '@vscode/l10n';
import { TurnFailure } from '../../agent/engine.ts';
import type { Reply } from '../../models/model.ts';
import { formatNumber } from '../../protocol/numbers.ts';
import type { Call } from './calls.ts';
import { notice, saysSomething } from './history.ts';
import type { TurnContext } from './turn-context.ts';

const emptyReplyLimit = 3;
/** In steps: a call with the same result each time, and one whose result varies, as a test run's times do. */
const sameResult = { warnAt: 3, stopAt: 5 };
const anyResult = { warnAt: 8, stopAt: 12 };

interface Repeat {
  steps: number;
  /** Only a new edit excuses it. A successful look or command is also excused by any other call that is new. */
  lasting: boolean;
}

/** Ends a turn that is getting nowhere, after telling the model what it is doing wrong. */
export class Progress {
  readonly #context: TurnContext;
  #steps = 0;
  #emptyReplies = 0;
  /** Each call that has succeeded in this turn. */
  readonly #made = new Set<string>();
  readonly #repeats = new Map<string, Repeat>();
  #waited = false;

  constructor(context: TurnContext) {
    this.#context = context;
  }

  heardFromUser(): void {
    this.#repeats.clear();
  }

  checkStepCap(): void {
    const { stepCap } = this.#context.turn.settings;
    if (this.#steps < stepCap) return;
    const message = t('The turn reached its step cap of {0}.', formatNumber(stepCap));
    throw new TurnFailure({ reason: 'step-cap', message });
  }

  review(reply: Reply, calls: Call[]): void {
    this.#steps++;
    // The user is already putting it right.
    if (this.#context.turn.steeringPending) return;
    if (saysSomething(reply.content)) this.#emptyReplies = 0;
    else if (reply.stop === 'end') this.#countEmptyReply();

    // What is looked at between waits, such as a job's output, may well stay the same for long.
    const waits = calls.some((call) => this.#isWait(call));
    const polls = waits || this.#waited;
    this.#waited = waits;
    const ended = calls.filter(({ status }) => ['done', 'failed', 'denied'].includes(status));
    const distinct = new Map(ended.map((call) => [keyOf([call.request.name, call.request.args]), call]));
    for (const [key, call] of distinct) if (call.status === 'done') this.#noteIfNew(key, call);
    for (const [key, call] of distinct) if (!polls || isEdit(call)) this.#countRepeat(key, call);
  }

  #countEmptyReply(): void {
    if (++this.#emptyReplies >= emptyReplyLimit) {
      const message = t('The model keeps giving empty replies.');
      throw new TurnFailure({ reason: 'error', message, remedy: 'select-model' });
    }
    this.#context.turn.record(notice('empty reply', 'Your reply was empty. Carry on, or give your answer.'));
  }

  #isWait({ request: { name }, description, status }: Call): boolean {
    if (name === 'jobs') return status === 'done' && this.#context.toolbox.jobs.areRunning;
    return description.kind === 'command' && /\b(start-)?sleep\s/i.test(description.title);
  }

  #noteIfNew(key: string, call: Call): void {
    if (this.#made.has(key)) return;
    this.#made.add(key);
    for (const [other, { lasting }] of this.#repeats)
      if (isEdit(call) || !lasting) this.#repeats.delete(other);
  }

  #countRepeat(key: string, call: Call): void {
    const { request, result } = call;
    const fails = call.status !== 'done';
    const count = (of: string) => {
      const steps = (this.#repeats.get(of)?.steps ?? 0) + 1;
      this.#repeats.set(of, { steps, lasting: fails || isEdit(call) });
      return steps;
    };
    // A failure that differs only in its numbers, such as its duration, is the same failure.
    const text = fails ? result?.text.replace(/\d+/g, '') : isEdit(call) ? '' : result?.text;
    const [same, any] = [count(keyOf([key, text])), count(key)];
    if (same >= sameResult.stopAt || any >= anyResult.stopAt) {
      const message = fails
        ? t('The model keeps repeating the same failing {0} call.', request.name)
        : t('The model keeps repeating the same {0} call.', request.name);
      throw new TurnFailure({ reason: 'error', message });
    }
    if (same < sameResult.warnAt && any < anyResult.warnAt) return;
    const advice = fails
      ? `The same ${request.name} call has failed ${any} times. Try another way, or ask the user.`
      : `You have made the same ${request.name} call ${any} times, and it ran each time. Do not make it again: take the next step, or give your answer.`;
    this.#context.turn.record(notice('repeated call', advice));
  }
}

function isEdit({ description }: Call): boolean {
  return description.kind === 'edit';
}

function keyOf(value: unknown): string {
  return hash('sha256', JSON.stringify(value));
}
