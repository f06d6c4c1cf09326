import { statSync } from 'node:fs';
import { isAlive, type LogContents, readLog } from '../log/read.ts';
import { listSegments, logStamp, segmentPath } from '../log/segments.ts';
import { LogWriter } from '../log/writer.ts';
import { Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';

export interface OpenedLog extends LogContents {
  /** Absent if another window owns the session. */
  writer?: LogWriter;
  /** The records again, with those written since. */
  reread: () => LogRecord[];
}

/** `refresh` is a window catching up by itself with what another has done. */
export type Occasion = 'open' | 'refresh' | 'take-over';

export function mayClaim(log: Pick<LogContents, 'owner' | 'lastSize'>, occasion: Occasion): boolean {
  if (occasion === 'take-over') return true;
  // On a full disk no header gets written, and two windows would take the session from each other for ever.
  return !isAlive(log.owner) && (occasion === 'open' || log.lastSize !== 0);
}

/** Reads a session's log, and becomes its owner if it may. */
export function openLog(folder: string, occasion: Occasion): OpenedLog {
  // Reading comes first in any case: a log from a newer format is refused before anything is added to it.
  let log = readLog(folder);
  if (!mayClaim(log, occasion)) return readOnly(folder, log);

  const writer = new LogWriter(folder, log.lastSegment + 1);
  const hasSegment = () => listSegments(folder).includes(writer.segment);
  if (log.lastSegment > 0) {
    try {
      writer.claim();
    } catch (error) {
      if (error instanceof Refusal && error.code === 'session-not-owned') {
        writer.release();
        return readOnly(folder, readLog(folder));
      }
      // On a full disk the session still opens, and its next append tries the claim again.
      if (isAlive(log.owner) && !hasSegment()) throw error;
    }
    // The last owner may have written more between our reading and our claim.
    if (statSync(segmentPath(folder, log.lastSegment)).size !== log.lastSize)
      log = readLog(folder, log.lastSegment);
  }
  const opened: LogRecord = { at: Date.now(), events: [{ type: 'session/open' }] };
  const all = [...log.records, opened];
  const recent = keepBriefly(folder, all);
  const reread = () => {
    const kept = recent();
    if (kept) return kept;
    const { records } = readLog(folder, writer.segment);
    return hasSegment() ? records : [...records, opened];
  };
  return { ...log, records: all, writer, reread };
}

/** An engine folds the log too, a moment after it is opened. While the log is unchanged, one parse serves both. */
function keepBriefly(folder: string, records: LogRecord[] | undefined): () => LogRecord[] | undefined {
  const stamp = logStamp(folder);
  setTimeout(() => (records = undefined), 2000).unref();
  return () => (records && logStamp(folder) === stamp ? records : undefined);
}

function readOnly(folder: string, log: LogContents): OpenedLog {
  return { ...log, reread: () => readLog(folder).records };
}
