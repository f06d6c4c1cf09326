import type { Journal } from '../agent/journal.ts';
import type { AgentLoop } from '../agent/loop.ts';
import type { Hold } from '../protocol/queue.ts';

/** Waits for a provider's limit to reset, then carries on the turn that it cut short, and after that the queue. */
export class ResetWait {
  readonly #loop: AgentLoop;
  readonly #journal: Journal;
  #wait: { cause: Hold; until: number; timer: NodeJS.Timeout } | undefined;

  constructor(loop: AgentLoop, journal: Journal) {
    this.#loop = loop;
    this.#journal = journal;
    journal.follow(({ events }) => {
      if (!this.#wait) return;
      const switchedOff = events.some((event) => event.type === 'auto-run/set' && !event.enabled);
      if (switchedOff || this.#cause !== this.#wait.cause) this.cancel();
    });
  }

  get until(): number | undefined {
    return this.#wait?.until;
  }

  /** With no reset to wait for, it resumes now. */
  begin(onError: (error: unknown) => void): void {
    const cause = this.#cause;
    const until = cause && 'resetAt' in cause ? cause.resetAt : undefined;
    if (!cause || until === undefined) return this.#loop.resume();
    const { publisher, state } = this.#journal;
    publisher.batch(() => {
      if (state.inbox.hold) this.#loop.commit([{ type: 'auto-run/set', enabled: true }]);
      this.cancel();
      // Polled, since a timer does not count the time that a laptop sleeps.
      const timer = setInterval(() => {
        if (Date.now() < until || this.#loop.turn) return;
        try {
          this.#carryOn();
        } catch (error) {
          onError(error);
        }
      }, 1000);
      this.#wait = { cause, until, timer };
      publisher.publish({ kind: 'queue' });
    });
  }

  cancel(): void {
    if (!this.#wait) return;
    clearInterval(this.#wait.timer);
    this.#wait = undefined;
    this.#journal.publisher.publish({ kind: 'queue' });
  }

  /** A turn that fails with no rows behind it sets no hold. */
  get #cause(): Hold | undefined {
    const { inbox, continuable } = this.#journal.state;
    return inbox.hold ?? continuable?.failure;
  }

  #carryOn(): void {
    this.#journal.publisher.batch(() => {
      this.cancel();
      const { continuable } = this.#journal.state;
      if (continuable) this.#loop.continueTurn(continuable.turnId);
      else this.#loop.resume();
    });
  }
}
