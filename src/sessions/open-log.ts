import { statSync } from 'node:fs';
import { damageRecord, isAlive, type LogContents, readLog } from '../log/read.ts';
import { listSegments, segmentPath } from '../log/segments.ts';
import { LogWriter } from '../log/writer.ts';
import { Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';
import { CacheKeeper, type FoldedLog, foldLog, foldRecords } from './cache.ts';

export interface OpenedLog extends FoldedLog {
  /** These two are absent if another window owns the session. */
  writer?: LogWriter;
  cache?: CacheKeeper;
  /** All of the records, with those written since. */
  readRecords: () => Iterable<LogRecord>;
}

/** `refresh` is a window catching up by itself with what another has done. */
export type OpenReason = 'open' | 'refresh' | 'take-over';

export function mayClaim(log: Pick<LogContents, 'owner' | 'lastSize'>, reason: OpenReason): boolean {
  if (reason === 'take-over') return true;
  // On a full disk no header gets written, and two windows would take the session from each other for ever.
  return !isAlive(log.owner) && (reason === 'open' || log.lastSize !== 0);
}

/** Reads a session's log, and becomes its owner if it may. */
export function openLog(folder: string, reason: OpenReason): OpenedLog {
  // Reading comes first in any case: a log from a newer format is refused before anything is added to it.
  let log = foldLog(folder);
  if (!mayClaim(log, reason)) return readOnly(folder, log);

  const writer = new LogWriter(folder, log.lastSegment + 1);
  const damage = log.hasLostItsEnd ? [damageRecord] : [];
  const hasSegment = () => listSegments(folder).includes(writer.segment);
  if (log.lastSegment > 0) {
    try {
      writer.claim(damage);
    } catch (error) {
      if (error instanceof Refusal && error.code === 'session-not-owned') {
        writer.release();
        return readOnly(folder, foldLog(folder));
      }
      // On a full disk the session still opens, and its next append tries the claim again.
      if (isAlive(log.owner) && !hasSegment()) throw error;
    }
    // The last owner may have written more between our reading and our claim.
    if (statSync(segmentPath(folder, log.lastSegment)).size !== log.lastSize)
      log = foldLog(folder, log.lastSegment);
  }
  const cache = new CacheKeeper(folder, writer, log);
  const opened: LogRecord = { at: Date.now(), events: [{ type: 'session/open' }] };
  foldRecords(log, [opened, ...damage]);
  const readRecords = () => {
    const { records } = readLog(folder, writer.segment);
    return hasSegment() ? records : [...records, opened];
  };
  return { ...log, writer, cache, readRecords };
}

function readOnly(folder: string, log: FoldedLog): OpenedLog {
  return { ...log, readRecords: () => readLog(folder).records };
}
