import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';
import {
  declaredFormat,
  decodeLine,
  formatVersion,
  type Header,
  type Line,
  salvageLine,
  through,
} from './lines.ts';
import { listSegments, segmentPath } from './segments.ts';

export type Owner = Pick<Header, 'pid' | 'at'>;

export interface LogContents {
  /** Each segment begins with a `session/open` record. */
  records: LogRecord[];
  damagedRecords: number;
  /** 0 if there is no log. */
  lastSegment: number;
  /** Its bytes. With none, a window has created it and has yet to get its header in. */
  lastSize?: number;
  /** The writer of the last segment, unless it let go. */
  owner?: Owner;
}

/** Reads a session's log, up to and including `lastSegment`. Never writes. */
export function readLog(folder: string, lastSegment = Infinity): LogContents {
  const segments = listSegments(folder).map((number) => {
    const bytes = readFileSync(segmentPath(folder, number));
    return { number, bytes, header: headerOf(bytes) };
  });
  const log: LogContents = { records: [], damagedRecords: 0, lastSegment: 0 };
  for (const [index, { number, bytes, header }] of segments.entries()) {
    if (number > lastSegment) break;
    log.lastSegment = number;
    log.lastSize = bytes.length;
    log.owner = header && { pid: header.pid, at: header.at };
    log.records.push({ at: header?.at ?? 0, events: [{ type: 'session/open' }] });
    for (const text of linesOf(through(bytes, segments[index + 1]?.header?.after))) {
      const line = decodeLine(text);
      if (!line) log.damagedRecords += 1;
      addLine(log, line ?? salvageLine(text));
    }
  }
  return log;
}

function addLine(log: LogContents, line: Line | undefined): void {
  if (line && 'events' in line) log.records.push(line);
  if (line && 'released' in line) log.owner = undefined;
}

/** What follows the last line break was torn by a crash and never acknowledged, so it is left out. */
function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0, end = bytes.indexOf(10); end !== -1; start = end + 1, end = bytes.indexOf(10, start)) {
    // An editor that saved the file may have added a byte order mark, carriage returns or blank lines.
    const text = bytes.toString('utf8', start, end).trim();
    if (text) yield text;
  }
}

export function headerOf(bytes: Buffer): Header | undefined {
  const [first = ''] = linesOf(bytes);
  if (declaredFormat(first) > formatVersion) {
    throw new Refusal(
      'session-too-new',
      t('A newer version of Tiller wrote this session. Update Tiller to open it.'),
    );
  }
  const line = decodeLine(first);
  return line && 'format' in line ? line : undefined;
}

/** A wrong "yes" only costs the user a click on Take over. */
export function isAlive(owner: Owner | undefined): boolean {
  if (!owner) return false;
  const bootedAt = Date.now() - uptime() * 1000;
  if (owner.at < bootedAt) return false;
  try {
    return process.kill(owner.pid, 0);
  } catch {
    return false;
  }
}
