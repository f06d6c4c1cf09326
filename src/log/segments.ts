import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { LogRecord } from '../protocol/events.ts';
import { newestFormat } from './format.ts';

export function segmentPath(folder: string, segment: number): string {
  return join(folder, `${String(segment).padStart(6, '0')}.jsonl`);
}

/** The numbers of a session's segments, in order. */
export function listSegments(folder: string): number[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder)
    .filter((name) => /^\d{6,}\.jsonl$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .sort((a, b) => a - b);
}

/** Changes whenever the log does. Undefined if there is no log. */
export function logStamp(folder: string): string | undefined {
  const last = listSegments(folder).at(-1);
  return last === undefined ? undefined : `${last}:${statSync(segmentPath(folder, last)).size}`;
}

/** How far the log has safely got. A log can't show by itself that its end is missing, so this is kept beside it. */
interface Extent {
  segment: number;
  size: number;
}

export function readExtent(folder: string): Extent {
  const path = join(folder, 'extent');
  const [, segment = 0, size = 0] =
    /^(\d{12}) (\d{12})$/.exec(existsSync(path) ? readFileSync(path, 'utf8') : '') ?? [];
  return { segment: Number(segment), size: Number(size) };
}

/** Call it only after a flush, so that it is never ahead of the log. */
export function writeExtent(folder: string, { segment, size }: Extent): void {
  const text = [segment, size].map((number) => String(number).padStart(12, '0')).join(' ');
  try {
    const path = join(folder, 'extent');
    // Written over and not truncated, which some file systems would flush.
    writeFileSync(path, text, { flag: existsSync(path) ? 'r+' : 'w', mode: 0o600 });
  } catch {
    // An earlier extent is still true.
  }
}

/** The first line of a segment. */
export interface Header {
  format: number;
  at: number;
  /** The process that owns the session while this is the last segment. */
  pid: number;
  /** The checksum of the last line of the segment before. What its owner wrote after that does not count. */
  after?: string;
  /** The same owner began this segment, to raise the format. */
  continues?: true;
}

/** The last line of a segment whose owner let go of the session. */
interface Release {
  released: true;
}

export type Line = Header | LogRecord | Release;

const opening = '{"crc":"';
const bodyStart = '{"crc":"00000000",'.length;

function checksum(body: string): string {
  return crc32(body).toString(16).padStart(8, '0');
}

/** One line of JSON whose first field is the checksum of the text after that field. */
export function encodeLine(line: Line): string {
  const body = JSON.stringify(line).slice(1);
  return `${opening}${checksum(body)}",${body}\n`;
}

/** Undefined if the line is damaged. */
export function decodeLine(text: string): Line | undefined {
  const body = text.slice(bodyStart);
  if (!body || !text.startsWith(`${opening}${checksum(body)}",`)) return undefined;
  return JSON.parse(`{${body}`) as Line;
}

/** Damage that took a line break joins a sound line to the end of a damaged one. */
export function salvageLine(text: string): Line | undefined {
  for (let at = text.indexOf(opening, 1); at !== -1; at = text.indexOf(opening, at + 1)) {
    const line = decodeLine(text.slice(at));
    if (line) return line;
  }
  return undefined;
}

/** The checksum of the last whole line. */
export function lastChecksum(segment: Buffer): string | undefined {
  const end = segment.lastIndexOf('\n');
  if (end < bodyStart) return undefined;
  const start = segment.lastIndexOf('\n', end - 1) + 1 + opening.length;
  return segment.toString('utf8', start, start + 8);
}

/** -1 if no line has this checksum. */
export function startOfLine(segment: Buffer, checksum: string): number {
  return segment.lastIndexOf(`${opening}${checksum}",`);
}

/** Found by checksum and not by offset, so that damage which shifts the bytes costs no sound line. */
export function through(segment: Buffer, lastLine: string | undefined): Buffer {
  const start = lastLine === undefined ? -1 : startOfLine(segment, lastLine);
  return start === -1 ? segment : segment.subarray(0, segment.indexOf('\n', start) + 1 || undefined);
}

/** Read without the checksum, which a later format may write differently. */
export function isNewerFormat(firstLine: string): boolean {
  const field = /"format":\s*(\d+)/;
  const declared = Number(field.exec(firstLine.slice(0, 100))?.[1]);
  // If a number that we know makes the line sound, it is ours, with a damaged digit.
  const known = Array.from({ length: newestFormat() }, (_, index) => `"format":${index + 1}`);
  return declared > known.length && !known.some((ours) => decodeLine(firstLine.replace(field, ours)));
}
