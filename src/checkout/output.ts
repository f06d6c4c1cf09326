import { stripVTControlCharacters } from 'node:util';

/* oxlint-disable no-control-regex -- control characters are what this file removes */
const unfinished = /(?:\r{1,8}|\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|[()])?)$/;
/** The most that `unfinished` can match, so that only the end of a chunk is searched. */
const longestUnfinished = 2051;
const titleOrLink = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const control = /[\x00-\x08\x0b-\x1f\x7f]/g;
const anyControl = /[\x00-\x08\x0b-\x1f\x7f\x9b]/;

/** Makes plain text of one stream of terminal output, wherever its chunks happen to end. */
export class Cleaner {
  #held = '';

  clean(chunk: string): string {
    const text = this.#held + chunk;
    if (!anyControl.test(text)) return text;
    this.#held = unfinished.exec(text.slice(-longestUnfinished))?.[0] ?? '';
    const whole = text.slice(0, text.length - this.#held.length);
    return stripVTControlCharacters(whole.replace(titleOrLink, ''))
      .replace(/\r+\n?/g, '\n')
      .replace(control, '');
  }
}

const headLength = 8000;
/** The longer part: that is where a build or a test run says what failed. */
const tailLength = 22_000;

/** The start and the end of a text of any length. */
export class HeadAndTail {
  #head = '';
  #tail = '';
  #length = 0;

  add(text: string): this {
    const room = headLength - this.#head.length;
    this.#head += text.slice(0, room);
    // Joining all of a long text to the tail would only copy it.
    if (text.length - room >= tailLength) this.#tail = text.slice(-tailLength);
    else this.#tail += text.slice(room);
    this.#length += text.length;
    if (this.#tail.length > 2 * tailLength) this.#tail = this.#tail.slice(-tailLength);
    return this;
  }

  toString(): string {
    const omitted = this.#length - headLength - tailLength;
    if (omitted <= 0) return this.#head + this.#tail;
    // A cut may fall inside a surrogate pair, and some providers refuse half of one.
    return `${this.#head}\n[${omitted} characters omitted]\n${this.#tail.slice(-tailLength)}`.toWellFormed();
  }
}
