import type { Frame } from 'playwright-core';
import { rest } from './agent.ts';

declare global {
  /** When the first element with each test id appeared. */
  var firstSeen: Record<string, number>;
  var gestureAt: number;
  var sighting: Promise<number>;
}

/** Runs in every new page, before its own scripts. */
export function recordFirstSightings(): void {
  if (window === top) return;
  const testIds = ['composer-input', 'assistant-message'];
  globalThis.firstSeen = {};
  const observer = new MutationObserver(() => {
    for (const id of testIds) {
      if (document.querySelector(`[data-testid=${id}]`)) firstSeen[id] ??= performance.now();
    }
    if (testIds.every((id) => id in firstSeen)) observer.disconnect();
  });
  // The editor swaps a webview's document and then writes the page into it.
  Document.prototype.open = new Proxy(Reflect.get(Document.prototype, 'open'), {
    apply(open, opened: Document, args) {
      observer.observe(opened, { childList: true, subtree: true });
      return Reflect.apply(open, opened, args);
    },
  });
}

/** Takes times inside the panel's page, where the test driver's own delays don't count, and gives them on our clock. */
export class Probe {
  readonly frame: Frame;
  readonly #offset: number;

  private constructor(frame: Frame, offset: number) {
    this.frame = frame;
    this.#offset = offset;
  }

  static async attach(frame: Frame): Promise<Probe> {
    await frame.evaluate(() => {
      const note = () => (globalThis.gestureAt = performance.now());
      for (const type of ['keydown', 'click']) addEventListener(type, note, { capture: true });
    });
    // The page's clock is read between two readings of ours, which bounds the offset that the origins give.
    let [least, most] = [-Infinity, Infinity];
    for (let round = 0; round < 10; round++) {
      const before = performance.now();
      const theirs = await frame.evaluate(() => performance.now());
      [least, most] = [Math.max(least, before - theirs), Math.min(most, performance.now() - theirs)];
    }
    const offset = (await frame.evaluate(() => performance.timeOrigin)) - performance.timeOrigin;
    return new Probe(frame, Math.min(Math.max(offset, least), most));
  }

  /** The last key press or click. */
  async gestureTime(): Promise<number> {
    return this.#offset + (await this.frame.evaluate(() => gestureAt));
  }

  async firstSeen(testId: string): Promise<number> {
    const time = await this.frame.waitForFunction((id) => firstSeen[id], testId, { polling: 100 });
    return this.#offset + Number(await time.jsonValue());
  }

  /** Does `act`, and returns when the element that `selector` finds, at `index`, first held `text` after it. */
  async timeOfText(selector: string, text: string, act: () => unknown, index = -1): Promise<number> {
    await this.frame.evaluate(
      ({ selector, text, index }) => {
        function isThere() {
          const element = [...document.querySelectorAll(selector)].at(index);
          return (element instanceof HTMLTextAreaElement ? element.value : element?.textContent)?.includes(
            text,
          );
        }
        if (isThere()) throw new Error(`${text} is there already`);
        globalThis.sighting = new Promise((resolve, reject) => {
          const timer = setTimeout(() => reject(new Error(`${text} never appeared`)), 60_000);
          new MutationObserver((_, observer) => {
            const time = performance.now();
            if (!isThere()) return;
            observer.disconnect();
            clearTimeout(timer);
            resolve(time);
          }).observe(document, { childList: true, characterData: true, subtree: true, attributes: true });
        });
      },
      { selector, text, index },
    );
    await act();
    // Asking at once would compete with the work.
    await rest(60);
    return this.#offset + (await this.frame.evaluate(() => sighting));
  }
}
