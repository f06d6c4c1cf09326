import { isAlive, type LogContents, readLog } from '../log/read.ts';
import { listSegments } from '../log/segments.ts';
import { LogWriter } from '../log/writer.ts';
import { Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';

export interface OpenedLog extends LogContents {
  /** Absent if another window owns the session. */
  writer?: LogWriter;
  /** The records again, with those written since. */
  reread: () => LogRecord[];
}

/** Reads a session's log and becomes its owner, unless a live window is and `takeOver` is not set. */
export function openLog(folder: string, takeOver: boolean): OpenedLog {
  // Reading comes first in any case: a log from a newer format is refused before anything is added to it.
  let log = readLog(folder);
  const ownedElsewhere = isAlive(log.owner);
  if (ownedElsewhere && !takeOver) return readOnly(folder, log);

  const writer = new LogWriter(folder, log.lastSegment + 1);
  if (log.lastSegment > 0) {
    try {
      writer.claim();
    } catch (error) {
      if (error instanceof Refusal && error.code === 'session-not-owned') {
        writer.release();
        return readOnly(folder, readLog(folder));
      }
      // On a full disk a session that nobody has still opens, and its next append tries the claim again.
      if (ownedElsewhere) throw error;
    }
    // The last owner may have written more between our reading and our claim.
    if (ownedElsewhere) log = readLog(folder, log.lastSegment);
  }
  const opened: LogRecord = { at: Date.now(), events: [{ type: 'session/open' }] };
  const reread = () => {
    const { records } = readLog(folder, writer.segment);
    return listSegments(folder).includes(writer.segment) ? records : [...records, opened];
  };
  return { ...log, records: [...log.records, opened], writer, reread };
}

function readOnly(folder: string, log: LogContents): OpenedLog {
  return { ...log, reread: () => readLog(folder).records };
}
