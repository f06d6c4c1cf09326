import { crc32 } from 'node:zlib';
import type { LogRecord } from '../protocol/events.ts';

export const formatVersion = 1;

/** The first line of a segment. */
export interface Header {
  format: number;
  at: number;
  /** The process that owns the session while this is the last segment. */
  pid: number;
  /** Where the segment before this one ends. What its owner wrote later does not count. */
  previousEnd: number;
}

/** The last line of a segment whose owner let go of the session. */
export interface Release {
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
  if (!text.startsWith(`${opening}${checksum(body)}",`)) return undefined;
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

/** Read without the checksum, which a later format may write differently. */
export function declaredFormat(firstLine: string): number {
  return Number(/"format":\s*(\d+)/.exec(firstLine.slice(0, 100))?.[1] ?? formatVersion);
}
