// A long log takes long to parse. The cache holds its folds up to some point, and is never needed.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { applyToState, newState, type SessionState } from '../agent/state.ts';
import { bytesOf, type LogContents, readLog } from '../log/read.ts';
import type { LogWriter } from '../log/writer.ts';
import type { LogRecord } from '../protocol/events.ts';
import { applyToTranscript, newTranscript, pageOut, type Transcript } from './transcript.ts';

export interface FoldedLog extends Omit<LogContents, 'records'> {
  state: SessionState;
  transcript: Transcript;
}

type Cached = Pick<FoldedLog, 'mark' | 'state' | 'transcript'>;

/**
 * Another build may fold differently. This file's bundle holds the folds, or names their chunk by its hash.
 * It is read now, while it is still the file that is running.
 */
const thisBuild = crc32(readFileSync(import.meta.filename));
/** Less than this is parsed in a few milliseconds. */
const leastBytes = 256 * 1024;
/** Out of the way of the request that follows an append. */
const delayMs = 250;

/** Folds a session's log, from its cache on if that still matches. Never writes. */
export function foldLog(folder: string, lastSegment?: number): FoldedLog {
  const cached = readCache(folder);
  const { records, ...contents } = readLog(folder, lastSegment, cached?.mark);
  const { state = newState(), transcript = newTranscript() } = (contents.skippedBytes > 0 && cached) || {};
  return foldRecords({ ...contents, state, transcript }, records);
}

export function foldRecords(log: FoldedLog, records: Iterable<LogRecord>): FoldedLog {
  for (const record of records) {
    applyToState(log.state, record);
    applyToTranscript(log.transcript, record);
    log.transcript.deltas.length = 0;
  }
  pageOut(log.transcript);
  return log;
}

/** Undefined if there is none, if it is damaged, or if another build wrote it. */
function readCache(folder: string): Cached | undefined {
  try {
    const bytes = readFileSync(join(folder, 'cache'));
    const body = bytes.subarray(4);
    return bytes.readUInt32BE() === crc32(body, thisBuild) ? (deserialize(body) as Cached) : undefined;
  } catch {
    return undefined;
  }
}

/** Never throws. Call it before the folds are put to use: streamed text, for one, is in them and not in the log. */
export function writeCache(folder: string, { mark, state, transcript }: Cached, build = thisBuild): void {
  const path = join(folder, 'cache');
  try {
    const body = serialize({ mark, state, transcript });
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32BE(crc32(body, build));
    writeFileSync(path, Buffer.concat([checksum, body]), { mode: 0o600 });
  } catch {
    try {
      // On a disk that is nearly full, what was written has taken the room that the log needs.
      rmSync(path);
    } catch {
      // Nothing was written.
    }
  }
}

/** Keeps the cache of an owned session close to the end of its log. */
export class CacheKeeper {
  readonly #folder: string;
  readonly #writer: LogWriter;
  /** The size of the log when this owner came. */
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
    const uncovered = this.#inherited + this.#writer.written - this.#covered;
    return uncovered > Math.max(leastBytes, this.#covered / 16);
  }

  #save(log: FoldedLog): void {
    writeCache(this.#folder, log);
    this.#covered = bytesOf(log.mark);
  }
}
