import { setTimeout } from 'node:timers/promises';
import { TurnFailure } from '../../agent/engine.ts';
import type { ModelError } from '../../models/model.ts';
import type { TurnContext } from './turn-context.ts';

/** The back-off doubles this many times, and then stays. */
const doublings = 5;

export function modelFailure({ message, remedy, retryAfterMs }: ModelError): TurnFailure {
  return new TurnFailure({
    reason: 'error',
    message,
    ...(remedy && { remedy }),
    ...(retryAfterMs ? { resetAt: Date.now() + retryAfterMs } : {}),
  });
}

/** The retries of one request. The budget counts waits as planned, so a laptop's sleep does not use it up. */
export class Retries {
  readonly #context: TurnContext;
  #count = 0;
  #waitedMs = 0;

  constructor(context: TurnContext) {
    this.#context = context;
  }

  allow(error: ModelError): boolean {
    const budgetMs = this.#context.turn.settings.retryBudgetSeconds * 1000;
    return error.kind === 'transient' && this.#waitedMs + this.#delay(error) <= budgetMs;
  }

  /** Ends early when the turn is aborted. */
  async wait(error: ModelError): Promise<void> {
    const { turn } = this.#context;
    const delay = this.#delay(error);
    this.#count++;
    this.#waitedMs += delay;
    turn.setActivity({ kind: 'retrying', until: Date.now() + delay, cause: error.message });
    await setTimeout(delay, undefined, { signal: turn.signal }).catch(() => {});
  }

  #delay({ retryAfterMs = 0 }: ModelError): number {
    return Math.max(retryAfterMs, this.#context.minimumBackOffMs * 2 ** Math.min(this.#count, doublings));
  }
}
