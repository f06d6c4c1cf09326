import fs from 'node:fs';
import { dirname } from 'node:path';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';
import { encodeLine, formatVersion, type Header, lastChecksum, type Line } from './lines.ts';
import { headerOf } from './read.ts';
import { segmentPath } from './segments.ts';
import { storageFailure } from './storage-failure.ts';

const headerWaitMs = 500;

export function notOwned(): Refusal {
  return new Refusal('session-not-owned', t('Another window has this session. Take it over to work here.'));
}

/**
 * Appends to one segment of a session's log. Whoever created the last segment owns the session: the file
 * system lets only one process create a file, so there is no lock to check and then lose.
 */
export class LogWriter {
  readonly segment: number;
  readonly #folder: string;
  readonly #path: string;
  readonly #nextPath: string;
  #file: number | undefined;
  #size = 0;
  #released = false;

  /** Touches nothing until `claim` or `append`. */
  constructor(folder: string, segment: number) {
    this.segment = segment;
    this.#folder = folder;
    this.#path = segmentPath(folder, segment);
    this.#nextPath = segmentPath(folder, segment + 1);
  }

  /** How many bytes it has written. */
  get size(): number {
    return this.#size;
  }

  get isOwner(): boolean {
    if (this.#released) return false;
    if (this.#file === undefined) return !fs.existsSync(this.#path);
    return fs.existsSync(this.#path) && !fs.existsSync(this.#nextPath);
  }

  claim(): void {
    this.append([], true);
  }

  /** Writes all of the records or none. `flush` also makes them, and all before them, survive a power cut. */
  append(records: LogRecord[], flush: boolean): void {
    if (!this.isOwner) throw notOwned();
    let written: Buffer;
    try {
      this.#file ??= this.#create();
      written = this.#write(this.#file, records, flush);
    } catch (error) {
      throw this.isOwner ? storageFailure(error) : notOwned();
    }
    // A new owner creates its segment and then looks where ours ends, so if it has not come yet it will see this write.
    // If it has, its header says whether it did.
    if (!this.isOwner && awaitHeader(this.#nextPath)?.after !== lastChecksum(written)) throw notOwned();
  }

  /** `unwritten` are records that could not be appended earlier. */
  release(unwritten: LogRecord[] = []): void {
    const file = this.#file;
    const wasOwner = this.isOwner;
    this.#released = true;
    this.#file = undefined;
    if (file === undefined) return;
    try {
      if (wasOwner) this.#write(file, [...unwritten, { released: true }], false);
    } catch {
      // Unmarked, the session is free again when this process ends.
    } finally {
      fs.closeSync(file);
    }
  }

  #create(): number {
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const file = fs.openSync(this.#path, 'wx', 0o600);
    // A new file survives a power cut only with its folder's entry. Windows has no way to flush a folder.
    if (process.platform !== 'win32') [this.#folder, dirname(this.#folder)].forEach(flushFolder);
    return file;
  }

  #header(): Line {
    const previous = segmentPath(this.#folder, this.segment - 1);
    const after = fs.existsSync(previous) ? lastChecksum(fs.readFileSync(previous)) : undefined;
    return { format: formatVersion, at: Date.now(), pid: process.pid, after };
  }

  #write(file: number, lines: Line[], flush: boolean): Buffer {
    const whole = this.#size === 0 ? [this.#header(), ...lines] : lines;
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
