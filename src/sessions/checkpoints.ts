import { bytesOf } from '../log/read.ts';
import type { LogWriter } from '../log/writer.ts';
import { type FoldedLog, foldLog, saveCheckpoint } from './fold.ts';

/** Less than this is parsed in a few milliseconds. */
const leastBytes = 256 * 1024;
/** Out of the way of the request that follows an append. */
const delayMs = 250;

/** Keeps the checkpoint of an owned session close to the end of its log. */
export class Checkpoints {
  readonly #folder: string;
  readonly #writer: LogWriter;
  /** The size of the log before this owner's segment. */
  readonly #inherited: number;
  #covered: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(folder: string, writer: LogWriter, opened: FoldedLog) {
    this.#folder = folder;
    this.#writer = writer;
    this.#inherited = bytesOf(opened.mark);
    this.#covered = opened.skippedBytes;
    if (this.#isDue) this.#save(opened);
  }

  renewSoon(onError: (error: unknown) => void): void {
    if (this.#timer || !this.#isDue) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      try {
        if (this.#writer.isOwner) this.#save(foldLog(this.#folder));
      } catch (error) {
        onError(error);
      }
    }, delayMs).unref();
  }

  /** Renewing reads the whole log. The gaps grow with it, so that all the renewals cost in proportion to its size. */
  get #isDue(): boolean {
    const uncovered = this.#inherited + this.#writer.size - this.#covered;
    return uncovered > Math.max(leastBytes, this.#covered / 16);
  }

  #save(log: FoldedLog): void {
    saveCheckpoint(this.#folder, log);
    this.#covered = bytesOf(log.mark);
  }
}
