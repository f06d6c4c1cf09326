import type { Journal } from '../agent/journal.ts';
import type { AgentLoop } from '../agent/loop.ts';
import { discarded, enqueuedAgain, isBeingEdited, rowHasGone } from '../inbox/items.ts';
import { previewItem } from '../inbox/preview.ts';
import type { Hold, InboxItem, QueueSnapshot } from '../protocol/queue.ts';

/** The queue header's side of a session: the snapshot, and Clear all with its Undo. */
export class QueueControls {
  readonly #loop: AgentLoop;
  readonly #journal: Journal;
  #cleared: { rows: InboxItem[]; hold: Hold | undefined } | undefined;

  constructor(loop: AgentLoop, journal: Journal) {
    this.#loop = loop;
    this.#journal = journal;
  }

  snapshot(): Omit<QueueSnapshot, 'sessionId' | 'revision' | 'resumeAt'> {
    const { items, autoRun, hold, returned } = this.#journal.state.inbox;
    const { claimed, phase, turn } = this.#loop;
    const [head] = this.#loop.rows;
    return {
      items: items.map((item) => previewItem(item, claimed.has(item.id))),
      autoRun,
      hold: head && (hold ?? (isBeingEdited(head) ? { reason: 'editing' } : undefined)),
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
}
