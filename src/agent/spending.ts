import { t } from '@vscode/l10n';
import type { Failure } from '../protocol/turn.ts';
import type { LoopParts } from './parts.ts';

/** What turns have cost since the user last set one going. */
export class Spending {
  readonly #parts: LoopParts;
  #from = 0;

  constructor(parts: LoopParts) {
    this.#parts = parts;
    this.reset();
  }

  reset(): void {
    this.#from = this.#parts.journal.state.usage.cost;
  }

  /** Set once the limit is reached. */
  failure(): Failure | undefined {
    const limit = this.#parts.settings().spendingLimit;
    if (limit <= 0 || this.#parts.journal.state.usage.cost - this.#from < limit) return undefined;
    return { reason: 'spending-limit', message: t('The spending limit has been reached.') };
  }
}
