import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { SessionState } from '../agent/state.ts';
import { readCheckpoint, writeCheckpoint } from '../log/checkpoint.ts';
import { type LogContents, readLog } from '../log/read.ts';
import { Transcript } from './transcript.ts';

export interface FoldedLog extends Omit<LogContents, 'records'> {
  state: SessionState;
  transcript: Transcript;
}

/** The two folds are stored as their plain fields. */
type Checkpoint = Pick<FoldedLog, 'mark' | 'state' | 'transcript'>;

/**
 * Another build may fold differently. This file's bundle holds the folds, or names their chunk by its hash.
 * It is read now, while it is still the file that is running.
 */
const thisBuild = crc32(readFileSync(import.meta.filename));

/** Folds a session's log, from its checkpoint on if that still matches. Never writes. */
export function foldLog(folder: string, lastSegment?: number): FoldedLog {
  const checkpoint = readCheckpoint(folder, thisBuild) as Checkpoint | undefined;
  const { records, ...log } = readLog(folder, lastSegment, checkpoint?.mark);
  const saved = log.skippedBytes > 0 ? checkpoint : undefined;
  const state = Object.assign(new SessionState(), saved?.state);
  const transcript = Object.assign(new Transcript(), saved?.transcript);
  for (const record of records) {
    state.apply(record);
    transcript.apply(record);
  }
  transcript.pageOut();
  return { ...log, state, transcript };
}

/** Call it before the folds are put to use: what they take in live, such as streamed text, is not in the log. */
export function saveCheckpoint(folder: string, { mark, state, transcript }: FoldedLog): void {
  writeCheckpoint(folder, thisBuild, { mark, state, transcript } satisfies Checkpoint);
}
