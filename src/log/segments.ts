import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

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
