import type { Journal } from '../agent/journal.ts';
import type { AgentLoop } from '../agent/loop.ts';
import { discarded, enqueuedAgain, isBeingEdited, rowHasGone } from '../inbox/items.ts';
import { previewItem } from '../inbox/preview.ts';
import type { Hold, InboxItem, QueueSnapshot } from '../protocol/queue.ts';

/** The queue header's side of a session: the snapshot, Clear all with its Undo, and Resume. */
export class QueueControls {
  readonly #loop: AgentLoop;
  readonly #journal: Journal;
  #cleared: { rows: InboxItem[]; hold: Hold | undefined } | undefined;
  #wait: { hold: Hold; until: number; timer: NodeJS.Timeout } | undefined;

  constructor(loop: AgentLoop, journal: Journal) {
    this.#loop = loop;
    this.#journal = journal;
    journal.follow(({ events }) => {
      const switchedOff = events.some((event) => event.type === 'auto-run/set' && !event.enabled);
      if (switchedOff || journal.state.inbox.hold !== this.#wait?.hold) this.stopWaiting();
    });
  }

  snapshot(): Omit<QueueSnapshot, 'sessionId' | 'revision'> {
    const { items, autoRun, hold, returned } = this.#journal.state.inbox;
    const { claimed, phase, turn } = this.#loop;
    const [head] = this.#loop.rows;
    return {
      items: items.map((item) => previewItem(item, claimed.has(item.id))),
      autoRun,
      hold: head && (hold ?? (isBeingEdited(head) ? { reason: 'editing' } : undefined)),
      resumeAt: this.#wait?.until,
      turnId: turn?.id,
      cancelling: phase.kind === 'stopping' ? phase.cause : undefined,
      canUndoClear: this.#cleared !== undefined,
      returned: returned.map((message) => message.id),
    };
  }

  clear(): void {
    const { rows } = this.#loop;
    const { hold } = this.#journal.state.inbox;
    if (rows.length === 0) return;
    this.#journal.publisher.batch(() => {
      this.#loop.commit(rows.map((row) => discarded(row, 'cleared')));
      this.#cleared = { rows, hold };
    });
  }

  /** Rows that were held come back held: an Undo must not set them running. */
  undoClear(): void {
    if (!this.#cleared) throw rowHasGone();
    const { rows, hold } = this.#cleared;
    const head = this.#loop.rows[0]?.id;
    const restored = rows.map((row) => enqueuedAgain(row, head));
    this.#journal.publisher.batch(() => {
      this.#loop.commit(hold ? [...restored, { type: 'hold/set', hold }] : restored);
      this.#cleared = undefined;
    });
  }

  /** When the limit resets, carries on the turn that it cut short, and after that the queue. */
  resumeAtReset(onError: (error: unknown) => void): void {
    const { hold } = this.#journal.state.inbox;
    const until = hold && 'resetAt' in hold ? hold.resetAt : undefined;
    if (!hold || until === undefined) return this.#loop.resume();
    this.#journal.publisher.batch(() => {
      this.#loop.commit([{ type: 'auto-run/set', enabled: true }]);
      this.stopWaiting();
      // Polled, since a timer does not count the time that a laptop sleeps.
      const timer = setInterval(() => {
        if (Date.now() < until || this.#loop.turn) return;
        try {
          this.#carryOn();
        } catch (error) {
          onError(error);
        }
      }, 1000);
      this.#wait = { hold, until, timer };
    });
  }

  stopWaiting(): void {
    clearInterval(this.#wait?.timer);
    this.#wait = undefined;
  }

  #carryOn(): void {
    this.stopWaiting();
    this.#journal.publisher.publish({ kind: 'queue' });
    const { continuable } = this.#journal.state;
    if (continuable) this.#loop.continueTurn(continuable.turnId);
    else this.#loop.resume();
  }
}
