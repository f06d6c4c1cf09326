import { toLf } from './line-endings.ts';
import type { Lines } from './reads.ts';

const pageLength = 40_000;

/** Collects a bounded run of lines from text that arrives in pieces. */
export class Page {
  readonly #first: number;
  readonly #last: number;
  #line = 1;
  #text = '';
  #unfinished = '';
  #afterCr = false;
  #midLine = false;
  #stop: 'more' | 'long-line' | undefined;

  constructor(first: number, count: number) {
    this.#first = first;
    this.#last = first + count - 1;
  }

  get full(): boolean {
    return this.#stop !== undefined;
  }

  /** The lines that it has whole. */
  get lines(): Lines {
    return { first: this.#first, next: this.full ? this.#line : Infinity };
  }

  add(piece: string): void {
    const text = toLf(this.#afterCr && piece.startsWith('\n') ? piece.slice(1) : piece);
    this.#afterCr = piece.endsWith('\r');
    for (let at = 0; at < text.length && !this.full;) {
      const newline = text.indexOf('\n', at);
      const end = newline < 0 ? text.length : newline + 1;
      if (this.#line >= this.#first) this.#take(text.slice(at, end));
      if (this.full) return;
      this.#midLine = newline < 0;
      if (newline >= 0) {
        this.#text += this.#unfinished;
        this.#unfinished = '';
        this.#line++;
      }
      at = end;
    }
  }

  /** The lines, and where they are only a part, how to get more. */
  toString(): string {
    const line = this.#line;
    if (this.#stop === 'more')
      return `${this.#text}[Lines ${this.#first}-${line - 1}. More at offset ${line}.]`;
    if (this.#stop === 'long-line') {
      const start = this.#unfinished.slice(0, pageLength).toWellFormed();
      return `${start}\n[Line ${line} is cut after ${pageLength} characters. Any next line is at offset ${line + 1}.]`;
    }
    const total = this.#midLine ? line : line - 1;
    if (total === 0) return '[The file is empty.]';
    return this.#text + this.#unfinished || `[The file ends at line ${total}.]`;
  }

  #take(part: string): void {
    this.#unfinished += part;
    if (this.#line > this.#last) this.#stop = 'more';
    else if (this.#text.length + this.#unfinished.length > pageLength)
      this.#stop = this.#text ? 'more' : 'long-line';
  }
}
