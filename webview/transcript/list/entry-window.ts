import { signal } from '@preact/signals';
import type { Entry, TranscriptDelta } from '../../../src/protocol/transcript.ts';
import { type Row, rowsOf } from './rows.ts';
import { Slot } from './slot.ts';

export const mostRows = 300;
const rowsKeptEachSide = 120;
const pageAhead = 100;

interface Layout {
  rows: Row[];
  /** The last change was at the start, so the list must keep its place counting from the end. */
  shifted: boolean;
  hasOlder: boolean;
  hasNewer: boolean;
}

/** The consecutive entries of one session that the page holds: a bounded stretch around the reader. */
export class EntryWindow {
  readonly layout = signal<Layout>({ rows: [], shifted: false, hasOlder: false, hasNewer: false });
  #slots: Slot[];
  /** How many entries the session has. */
  #total: number;
  #loading: Promise<void> | undefined;
  readonly #getPage: (before: number) => Promise<Entry[]>;

  constructor(newest: Entry[], getPage: (before: number) => Promise<Entry[]>) {
    this.#slots = newest.map((entry) => new Slot(entry));
    this.#total = this.#end;
    this.#getPage = getPage;
    this.#lay(false);
  }

  get #start(): number {
    return this.#slots[0]?.index ?? 0;
  }

  get #end(): number {
    return this.#start + this.#slots.length;
  }

  apply(deltas: readonly TranscriptDelta[]): void {
    let reshaped = false;
    for (const delta of deltas) {
      const index = delta.op === 'put' ? delta.entry.index : delta.index;
      const slot = this.#slots[index - this.#start];
      if (slot) {
        const { shape } = slot;
        slot.apply(delta);
        reshaped ||= slot.shape !== shape;
      } else if (delta.op === 'put' && index >= this.#total) {
        if (index === this.#end) this.#slots.push(new Slot(delta.entry));
        this.#total = index + 1;
        reshaped = true;
      }
    }
    if (reshaped) this.#lay(false);
  }

  /** Takes in a new view of the same session, as after a take-over. False if the two don't join. */
  refresh(newest: Entry[]): boolean {
    const [first] = newest;
    if (!first || first.index > this.#total || first.index + newest.length < this.#total) return false;
    this.apply(newest.map((entry) => ({ op: 'put', entry })));
    return true;
  }

  loadOlder(): Promise<void> {
    return this.#load(async () => {
      const before = this.#start;
      const page = await this.#getPage(before);
      if (before !== this.#start || page.length === 0) return;
      this.#slots.unshift(...page.map((entry) => new Slot(entry)));
      this.#lay(true);
    });
  }

  loadNewer(): Promise<void> {
    return this.#load(async () => {
      // The host chooses how long a page is, so one may begin too late to join on.
      let before = Math.min(this.#total, this.#end + pageAhead);
      while (before > this.#end) {
        const page = await this.#getPage(before);
        const start = page[0]?.index ?? 0;
        if (start <= this.#end) {
          this.#slots.push(...page.slice(this.#end - start).map((entry) => new Slot(entry)));
          return this.#lay(false);
        }
        before = start;
      }
    });
  }

  async loadNewest(): Promise<void> {
    while (this.#loading) await this.#loading;
    if (this.#end === this.#total) return;
    await this.#load(async () => {
      const page = await this.#getPage(this.#total);
      this.#slots = page.map((entry) => new Slot(entry));
      this.#lay(false);
    });
  }

  /** Drops the far end once there are too many rows. One end at a time: the list can hold its place by only one. */
  trimAround(row: number): void {
    const { rows } = this.layout.peek();
    if (rows.length <= mostRows) return;
    const fromStart = row > rows.length / 2;
    const edge = rows[row + (fromStart ? -rowsKeptEachSide : rowsKeptEachSide)]!.slots[0].index - this.#start;
    this.#slots = fromStart ? this.#slots.slice(edge) : this.#slots.slice(0, edge);
    this.#lay(fromStart);
  }

  #load(work: () => Promise<void>): Promise<void> {
    return (this.#loading ??= work().finally(() => (this.#loading = undefined)));
  }

  #lay(shifted: boolean): void {
    const rows = rowsOf(this.#slots);
    this.layout.value = { rows, shifted, hasOlder: this.#start > 0, hasNewer: this.#end < this.#total };
  }
}
