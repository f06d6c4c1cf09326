import { signal } from '@preact/signals';
import type { Entry, TranscriptDelta } from '../../../src/protocol/transcript.ts';
import { type Row, rowsOf, Slot } from './rows.ts';

/** The indexes of a first and a last entry. */
export type IndexRange = readonly [first: number, last: number];

/** How many entries on each side of the reader are loaded, and how many are kept once loaded. */
const loadedAround = 75;
const keptAround = 250;
/** The newest entries are always held, since deltas are for them. */
const keptAtEnd = 100;

interface Layout {
  /** How many entries the session has. */
  total: number;
  /** The entries that the page has. One that starts no row takes no room. */
  held: ReadonlySet<number>;
  rows: ReadonlyMap<number, Row>;
}

/** The entries of one session that the page holds: those around the reader, and the newest. */
export class LoadedEntries {
  readonly layout = signal<Layout>({ total: 0, held: new Set(), rows: new Map() });
  readonly #slots = new Map<number, Slot>();
  readonly #getPage: (before: number) => Promise<Entry[]>;
  #total = 0;
  #inSight: IndexRange | undefined;
  #inUse: IndexRange | undefined;
  #isLoading = false;

  constructor(newest: Entry[], getPage: (before: number) => Promise<Entry[]>) {
    this.#getPage = getPage;
    this.refresh(newest);
  }

  apply(deltas: readonly TranscriptDelta[]): void {
    let reshaped = false;
    for (const delta of deltas) {
      const slot = this.#slots.get(delta.op === 'put' ? delta.entry.index : delta.index);
      if (slot) {
        const { shape } = slot;
        slot.apply(delta);
        reshaped ||= slot.shape !== shape;
      } else if (delta.op === 'put') {
        this.#slots.set(delta.entry.index, new Slot(delta.entry));
        this.#total = Math.max(this.#total, delta.entry.index + 1);
        reshaped = true;
      }
    }
    if (reshaped) this.#updateLayout();
  }

  /** Takes in a view of the session. What it leaves out may have changed, and is loaded again when needed. */
  refresh(newest: Entry[]): void {
    const first = newest[0]?.index ?? 0;
    this.#total = first + newest.length;
    for (const index of this.#slots.keys())
      if (index < first || index >= this.#total) this.#slots.delete(index);
    this.apply(newest.map((entry) => ({ op: 'put', entry })));
    this.#updateLayout();
  }

  /** Keeps what is held of a range, however far the reader scrolls from it. */
  keep(range: IndexRange | undefined): void {
    this.#inUse = range;
  }

  /** Loads whatever is missing around what the reader sees. */
  async show(range: IndexRange): Promise<void> {
    this.#inSight = range;
    if (this.#isLoading) return;
    this.#isLoading = true;
    try {
      for (let before = this.#nextPage(); before !== undefined; before = this.#nextPage()) {
        const fresh = (await this.#getPage(before)).filter((entry) => !this.#slots.has(entry.index));
        if (fresh.length === 0) return;
        this.apply(fresh.map((entry) => ({ op: 'put', entry })));
      }
    } finally {
      this.#isLoading = false;
    }
  }

  #nextPage(): number | undefined {
    const [first, last] = this.#inSight!;
    const lastMissing = (from: number, to: number) => {
      for (let index = Math.min(to, this.#total - 1); index >= Math.max(0, from); index--)
        if (!this.#slots.has(index)) return index;
      return undefined;
    };
    if (lastMissing(first - loadedAround, last + loadedAround) === undefined) return undefined;
    // A page runs backwards from its end. Ending it further on saves a request for every few entries.
    const end =
      lastMissing(first, last) ??
      lastMissing(first - loadedAround, first) ??
      lastMissing(last, last + 2 * loadedAround);
    return end! + 1;
  }

  #updateLayout(): void {
    const isIn = (index: number, range: IndexRange | undefined, margin: number) =>
      range !== undefined && index >= range[0] - margin && index <= range[1] + margin;
    for (const index of this.#slots.keys()) {
      const isKept =
        index >= this.#total - keptAtEnd ||
        isIn(index, this.#inSight, keptAround) ||
        isIn(index, this.#inUse, loadedAround);
      if (!isKept) this.#slots.delete(index);
    }
    const slots = [...this.#slots.values()].sort((a, b) => a.index - b.index);
    this.layout.value = {
      total: this.#total,
      held: new Set(slots.map((slot) => slot.index)),
      rows: rowsOf(slots),
    };
  }
}
