import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { PendingCard } from '../protocol/session.ts';
import type { Answers, Card, Verdict } from '../protocol/turn.ts';

interface Responses {
  question: Answers;
  approval: Verdict;
}

/** The questions and approvals that wait for the user. Only their own controls can answer them. */
export class Cards {
  readonly #waiting = new Map<string, { card: Card; settle(response?: Answers | Verdict): void }>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get pending(): PendingCard[] {
    return [...this.#waiting].map(([id, { card }]) => ({ id, card }));
  }

  /** Resolves to undefined if `withdraw` is aborted first. */
  show<C extends Card>(card: C, withdraw: AbortSignal): Promise<Responses[C['kind']] | undefined> {
    if (withdraw.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const id = randomUUID();
      const settle = (response?: Responses[C['kind']]) => {
        this.#waiting.delete(id);
        withdraw.removeEventListener('abort', onWithdraw);
        resolve(response);
        this.#onChange();
      };
      const onWithdraw = () => settle();
      withdraw.addEventListener('abort', onWithdraw);
      this.#waiting.set(id, { card, settle });
      this.#onChange();
    });
  }

  answer<K extends Card['kind']>(id: string, kind: K, response: Responses[K]): void {
    const waiting = this.#waiting.get(id);
    if (waiting?.card.kind !== kind) throw cardHasGone();
    waiting.settle(response);
  }
}

export function cardHasGone(): Refusal {
  return new Refusal('turn-changed', t('That is no longer waiting for an answer.'));
}
