import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { crc32 } from 'node:zlib';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';
import { migrate } from './format.ts';
import {
  decodeLine,
  type Header,
  isNewerFormat,
  listSegments,
  salvageLine,
  segmentPath,
  through,
} from './segments.ts';

export type Owner = Pick<Header, 'pid' | 'at'>;

/** How far a reading got, so that a later one can go on from there. */
export interface Mark {
  /** The bytes of each segment that it took in. */
  segments: { number: number; length: number; crc: number }[];
  damagedRecords: number;
  released: boolean;
}

export interface LogContents {
  /** Each owner's records begin with a `session/open`. */
  records: LogRecord[];
  /** If not 0, the reading went on from the given mark, and `records` are only those after it. */
  skippedBytes: number;
  mark: Mark;
  /** 0 if there is no log. */
  lastSegment: number;
  /** Its bytes. With none, a window has created it and has yet to get its header in. */
  lastSize?: number;
  /** The writer of the last segment, unless it let go. */
  owner?: Owner;
}

interface Segment {
  number: number;
  size: number;
  header: Header | undefined;
  /** The whole lines that count. What follows the last line break was torn by a crash and never acknowledged. */
  lines: Buffer;
}

/** Reads a session's log, up to and including `lastSegment`. Never writes. */
export function readLog(folder: string, lastSegment = Infinity, from?: Mark): LogContents {
  const segments = readSegments(folder).filter(({ number }) => number <= lastSegment);
  const start =
    from && stillMatches(from, segments) ? from : { segments: [], damagedRecords: 0, released: false };
  const mark: Mark = { ...start, segments: [] };
  const records: LogRecord[] = [];
  for (const [index, segment] of segments.entries()) {
    const { number, lines } = segment;
    const known = start.segments[index];
    mark.segments.push({
      number,
      length: lines.length,
      crc: crcOf(lines.subarray(known?.length), known?.crc),
    });
    for (const record of recordsOf(segment, known?.length, mark)) records.push(record);
  }
  const { number = 0, size, header } = segments.at(-1) ?? {};
  return {
    records,
    skippedBytes: bytesOf(start),
    mark,
    lastSegment: number,
    lastSize: size,
    owner: header && !mark.released ? { pid: header.pid, at: header.at } : undefined,
  };
}

/** The same records, each parsed only when it is asked for. The files are read at once. */
export function logRecords(folder: string, lastSegment = Infinity): Iterable<LogRecord> {
  return readSegments(folder)
    .values()
    .filter(({ number }) => number <= lastSegment)
    .flatMap((segment) => recordsOf(segment, undefined, { damagedRecords: 0, released: false }));
}

/** From the byte `from`, or else from the start. What else it comes across is noted in `found`. */
function* recordsOf(
  { header, lines }: Segment,
  from: number | undefined,
  found: Omit<Mark, 'segments'>,
): Generator<LogRecord> {
  if (from === undefined) {
    found.released = false;
    if (!header?.continues) yield { at: header?.at ?? 0, events: [{ type: 'session/open' }] };
  }
  for (const text of linesOf(lines.subarray(from))) {
    const sound = decodeLine(text);
    const line = sound ?? salvageLine(text);
    if (!sound) found.damagedRecords += 1;
    if (line && 'events' in line) yield { at: line.at, events: migrate(line.events, header?.format ?? 1) };
    if (line && 'released' in line) found.released = true;
  }
}

export function bytesOf(mark: Mark): number {
  return mark.segments.reduce((sum, { length }) => sum + length, 0);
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
    mark.segments.every(({ number, length, crc }, index) => {
      const segment = segments[index];
      if (segment?.number !== number) return false;
      const lines = index === mark.segments.length - 1 ? segment.lines.subarray(0, length) : segment.lines;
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
