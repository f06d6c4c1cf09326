import fs from 'node:fs';
import { dirname } from 'node:path';
import { t } from '@vscode/l10n';
import { messageOf, Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';
import { formatNeeded } from './format.ts';
import { headerOf } from './read.ts';
import { encodeLine, type Header, lastChecksum, type Line, segmentPath, writeExtent } from './segments.ts';

const headerWaitMs = 500;

export function notOwned(): Refusal {
  return new Refusal('session-not-owned', t('Another window has this session. Take it over to work here.'));
}

/**
 * Appends to the last segment of a session's log. Whoever created that segment owns the session: the file
 * system lets only one process create a file, so there is no lock to check and then lose.
 */
export class LogWriter {
  segment: number;
  /** How many bytes it has written, in all its segments. */
  written = 0;
  readonly #folder: string;
  #header: Pick<Header, 'format' | 'continues'> = { format: 1 };
  #file: number | undefined;
  #size = 0;
  #released = false;

  /** Touches nothing until `claim` or `append`. */
  constructor(folder: string, segment: number) {
    this.segment = segment;
    this.#folder = folder;
  }

  get isOwner(): boolean {
    if (this.#released) return false;
    if (this.#file === undefined) return !fs.existsSync(this.#path);
    return fs.existsSync(this.#path) && !fs.existsSync(this.#nextPath);
  }

  claim(records: LogRecord[] = []): void {
    this.append(records, true);
  }

  /** Writes all of the records or none. `flush` also makes them, and all before them, survive a power cut. */
  append(records: LogRecord[], flush: boolean): void {
    if (!this.isOwner) throw notOwned();
    let written: Buffer;
    try {
      written = this.#write(this.#fileFor(records), records, flush);
    } catch (error) {
      throw this.isOwner ? storageFailure(error) : notOwned();
    }
    // A new owner creates its segment and then looks where ours ends, so if it has not come yet it will see this write.
    // If it has, its header says whether it did.
    if (!this.isOwner && awaitHeader(this.#nextPath)?.after !== lastChecksum(written)) throw notOwned();
  }

  /** `unwritten` are records that could not be appended earlier. */
  release(unwritten: LogRecord[] = []): void {
    try {
      if (unwritten.length > 0 && this.#file !== undefined) this.append(unwritten, false);
    } catch {
      // The next owner finds the session as after a crash.
    }
    const file = this.#file;
    const wasOwner = this.isOwner;
    this.#released = true;
    this.#file = undefined;
    if (file === undefined) return;
    try {
      if (wasOwner) this.#write(file, [{ released: true }], false);
    } catch {
      // Unmarked, the session is free again when this process ends.
    } finally {
      fs.closeSync(file);
    }
  }

  get #path(): string {
    return segmentPath(this.#folder, this.segment);
  }

  get #nextPath(): string {
    return segmentPath(this.#folder, this.segment + 1);
  }

  /** Records that the segment's format can't hold begin the next one. */
  #fileFor(records: LogRecord[]): number {
    const format = formatNeeded(records.flatMap(({ events }) => events));
    const raises = format > this.#header.format;
    if (raises && this.#file !== undefined && this.#size > 0) {
      const last = this.#file;
      // A later flush reaches only the new file.
      fs.fdatasyncSync(last);
      this.#file = this.#create(this.#nextPath);
      this.segment += 1;
      this.#size = 0;
      this.#header = { format, continues: true };
      fs.closeSync(last);
    } else if (raises) this.#header = { ...this.#header, format };
    return (this.#file ??= this.#create(this.#path));
  }

  #create(path: string): number {
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const file = fs.openSync(path, 'wx', 0o600);
    // A new file survives a power cut only with its folder's entry. Windows has no way to flush a folder.
    if (process.platform !== 'win32') [this.#folder, dirname(this.#folder)].forEach(flushFolder);
    return file;
  }

  #headerLine(): Line {
    const previous = segmentPath(this.#folder, this.segment - 1);
    const after = fs.existsSync(previous) ? lastChecksum(fs.readFileSync(previous)) : undefined;
    return { ...this.#header, at: Date.now(), pid: process.pid, after };
  }

  #write(file: number, lines: Line[], flush: boolean): Buffer {
    const whole = this.#size === 0 ? [this.#headerLine(), ...lines] : lines;
    const bytes = Buffer.from(whole.map(encodeLine).join(''));
    try {
      for (let done = 0; done < bytes.length;) {
        done += fs.writeSync(file, bytes, done, bytes.length - done, this.#size + done);
      }
      if (flush) fs.fdatasyncSync(file);
    } catch (error) {
      // The caller is told that nothing was written, so nothing of it may be read later.
      fs.ftruncateSync(file, this.#size);
      throw error;
    }
    this.#size += bytes.length;
    this.written += bytes.length;
    if (flush) writeExtent(this.#folder, { segment: this.segment, size: this.#size });
    return bytes;
  }
}

/** The header of a segment that another window has just created. Blocks, since no decision may be interleaved. */
function awaitHeader(path: string): Header | undefined {
  const deadline = performance.now() + headerWaitMs;
  while (fs.existsSync(path) && performance.now() < deadline) {
    const header = headerOf(fs.readFileSync(path));
    if (header) return header;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  }
  return undefined;
}

function flushFolder(path: string): void {
  const folder = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(folder);
  } catch {
    // Some network file systems refuse this. The log is as safe there as they allow.
  } finally {
    fs.closeSync(folder);
  }
}

export function storageFailure(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  return new Refusal('storage-failed', t('The session could not be saved: {0}', messageOf(error)));
}
