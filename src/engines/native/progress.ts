import { t } from '@vscode/l10n';
import { TurnFailure } from '../../agent/engine.ts';
import type { Reply } from '../../models/model.ts';
import { formatNumber } from '../../protocol/numbers.ts';
import { type Call, isChange } from './calls.ts';
import { notice, saysSomething } from './history.ts';
import type { TurnContext } from './turn-context.ts';

const emptyReplyLimit = 3;
const repeatsBeforeWarning = 3;
const repeatLimit = 5;

/** Ends a turn that is getting nowhere, after telling the model what it is doing wrong. */
export class Progress {
  readonly #context: TurnContext;
  #steps = 0;
  #emptyReplies = 0;
  /** In how many steps each call has failed since something last changed. */
  readonly #failures = new Map<string, number>();

  constructor(context: TurnContext) {
    this.#context = context;
  }

  heardFromUser(): void {
    this.#failures.clear();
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

    const failed = new Map<string, string>();
    for (const call of calls) {
      const { name, args } = call.request;
      if (call.status === 'done' && isChange(call)) this.#failures.clear();
      if (call.status === 'failed' || call.status === 'denied')
        failed.set(JSON.stringify([name, args]), name);
    }
    for (const [key, name] of failed) this.#countFailure(key, name);
  }

  #countEmptyReply(): void {
    if (++this.#emptyReplies >= emptyReplyLimit) {
      const message = t('The model keeps giving empty replies.');
      throw new TurnFailure({ reason: 'error', message, remedy: 'select-model' });
    }
    this.#context.turn.record(notice('empty reply', 'Your reply was empty. Carry on, or give your answer.'));
  }

  #countFailure(key: string, name: string): void {
    const count = (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, count);
    if (count >= repeatLimit) {
      const message = t('The model keeps repeating the same failing {0} call.', name);
      throw new TurnFailure({ reason: 'error', message });
    }
    if (count < repeatsBeforeWarning) return;
    const advice = `The same ${name} call has failed ${count} times. Try another way, or ask the user.`;
    this.#context.turn.record(notice('repeated call', advice));
  }
}
