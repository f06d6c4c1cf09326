import type { SessionEvent } from '../protocol/events.ts';
import type { TranscriptDelta } from '../protocol/transcript.ts';

/** What listeners hear of a session: in order, and only once its state is whole. */
export type Change =
  | { kind: 'event'; event: SessionEvent }
  | { kind: 'transcript'; delta: TranscriptDelta }
  /** The snapshot or the status may be different. */
  | { kind: 'queue' }
  | { kind: 'status' }
  /** The session was read anew, after a take-over or because its owner in another window wrote to it. */
  | { kind: 'reload' }
  | { kind: 'deleted' };

/** Holds changes back until the decision that made them is complete. */
export class Publisher {
  readonly #listener: (change: Change) => void;
  readonly #waiting: Change[] = [];
  #holding = false;

  /** `listener` must not throw. */
  constructor(listener: (change: Change) => void) {
    this.#listener = listener;
  }

  /** What a listener does re-entrantly is published after the changes in hand. */
  batch<T>(decide: () => T): T {
    if (this.#holding) return decide();
    this.#holding = true;
    try {
      return decide();
    } finally {
      for (const change of this.#waiting) this.#listener(change);
      this.#waiting.length = 0;
      this.#holding = false;
    }
  }

  publish(change: Change): void {
    this.batch(() => this.#waiting.push(change));
  }
}
