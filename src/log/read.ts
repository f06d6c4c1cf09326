import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { crc32 } from 'node:zlib';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';
import { migrate } from './format.ts';
import {
  decodeLine,
  encodeLine,
  type Header,
  isNewerFormat,
  listSegments,
  readExtent,
  salvageLine,
  segmentPath,
  startOfLine,
  through,
} from './segments.ts';

export type Owner = Pick<Header, 'pid' | 'at'>;

/** How far a reading got, so that a later one can go on from there: the bytes of each segment that it took in. */
export type Mark = { number: number; length: number; crc: number }[];

export interface LogContents {
  /**
   * Parsed as they are iterated, once. Each owner's begin with a `session/open`, and a `log/damage` stands
   * where any were lost.
   */
  records: IteratorObject<LogRecord>;
  /** If not 0, the reading went on from the given mark, and `records` are only those after it. */
  skippedBytes: number;
  mark: Mark;
  /** 0 if there is no log. */
  lastSegment: number;
  /** Its bytes. With none, a window has created it and has yet to get its header in. */
  lastSize?: number;
  /** The writer of the last segment, unless it let go. */
  owner?: Owner;
  /** The log is shorter than it once was. Only the next owner can put that on record. */
  hasLostItsEnd: boolean;
}

export const damageRecord: LogRecord = { at: 0, events: [{ type: 'log/damage' }] };

interface Segment {
  number: number;
  size: number;
  header: Header | undefined;
  /** The whole lines that count. What follows the last line break was torn by a crash and never acknowledged. */
  lines: Buffer;
}

/** Reads a session's log, up to and including `lastSegment`. Never writes. */
export function readLog(folder: string, lastSegment = Infinity, from: Mark = []): LogContents {
  // Read first, since another window may be writing.
  const extent = readExtent(folder);
  const segments = readSegments(folder).filter(({ number }) => number <= lastSegment);
  const start = stillMatches(from, segments) ? from : [];
  const { number = 0, size, header, lines } = segments.at(-1) ?? {};
  return {
    records: segments
      .values()
      .flatMap((segment, index) => recordsOf(segment, segments[index - 1], start[index]?.length)),
    skippedBytes: bytesOf(start),
    mark: segments.map(({ number, lines }, index) => ({
      number,
      length: lines.length,
      crc: crcOf(lines.subarray(start[index]?.length), start[index]?.crc),
    })),
    lastSegment: number,
    lastSize: size,
    owner: header && !isReleased(lines) ? { pid: header.pid, at: header.at } : undefined,
    hasLostItsEnd: extent.segment > number || (extent.segment === number && extent.size > (size ?? 0)),
  };
}

/** From the byte `from`, or else from the start. */
function* recordsOf(
  segment: Segment,
  previous: Segment | undefined,
  from: number | undefined,
): Generator<LogRecord> {
  const { number, header, lines } = segment;
  if (from === undefined) {
    const isCutShort =
      header?.after !== undefined && previous && startOfLine(previous.lines, header.after) === -1;
    if (isCutShort || number !== (previous?.number ?? 0) + 1) yield damageRecord;
    if (!header?.continues) yield { at: header?.at ?? 0, events: [{ type: 'session/open' }] };
  }
  for (const text of linesOf(lines.subarray(from))) {
    const sound = decodeLine(text);
    if (!sound) yield damageRecord;
    const line = sound ?? salvageLine(text);
    if (line && 'events' in line) yield { at: line.at, events: migrate(line.events, header?.format ?? 1) };
  }
}

function isReleased(lines: Buffer | undefined): boolean {
  const end = lines?.subarray(-100).toString() ?? '';
  return end.trimEnd().endsWith(encodeLine({ released: true }).trimEnd());
}

export function bytesOf(mark: Mark): number {
  return mark.reduce((sum, { length }) => sum + length, 0);
}

function readSegments(folder: string): Segment[] {
  const files = listSegments(folder).map((number) => {
    const bytes = readFileSync(segmentPath(folder, number));
    return { number, bytes, header: headerOf(bytes) };
  });
  return files.map(({ number, bytes, header }, index) => {
    const counted = through(bytes, files[index + 1]?.header?.after);
    return { number, header, size: bytes.length, lines: counted.subarray(0, counted.lastIndexOf(10) + 1) };
  });
}

/** Whether the log still begins with the very bytes that were read. Only the last of those segments may have grown. */
function stillMatches(mark: Mark, segments: Segment[]): boolean {
  return (
    bytesOf(mark) > 0 &&
    mark.every(({ number, length, crc }, index) => {
      const segment = segments[index];
      if (segment?.number !== number) return false;
      const lines = index === mark.length - 1 ? segment.lines.subarray(0, length) : segment.lines;
      return lines.length === length && crcOf(lines) === crc;
    })
  );
}

/** Given no bytes, zlib may start the sum anew. */
function crcOf(bytes: Buffer, before = 0): number {
  return bytes.length === 0 ? before : crc32(bytes, before);
}

function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0, end = bytes.indexOf(10); end !== -1; start = end + 1, end = bytes.indexOf(10, start)) {
    // An editor that saved the file may have added a byte order mark, carriage returns or blank lines.
    const text = bytes.toString('utf8', start, end).trim();
    if (text) yield text;
  }
}

export function headerOf(bytes: Buffer): Header | undefined {
  const [first = ''] = linesOf(bytes);
  if (isNewerFormat(first)) {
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
