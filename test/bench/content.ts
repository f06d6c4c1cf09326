// Other people's code and prose, from the installed packages, so that nothing was tuned to it.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { root } from '../../scripts/paths.ts';

let paths: string[] | undefined;

/** The installed files that match, but for the few huge ones, in a fixed order that mixes the packages. */
export function installedFiles(pattern: RegExp): string[] {
  paths ??= readdirSync(join(root, 'node_modules'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => statSync(path).size < 100_000)
    .sort((a, b) => crc32(a.slice(root.length)) - crc32(b.slice(root.length)));
  return paths.filter((path) => pattern.test(path));
}

function joinFiles(pattern: RegExp, bytes: number): string {
  const texts: string[] = [];
  let size = 0;
  for (const path of installedFiles(pattern)) {
    const text = `${readFileSync(path, 'utf8').replaceAll('\0', '')}\n`;
    size += Buffer.byteLength(text);
    texts.push(text);
    if (size >= bytes) break;
  }
  assert.ok(size >= bytes, `The installed packages have too little of ${pattern}`);
  return Buffer.from(texts.join('')).toString('utf8', 0, bytes - 2);
}

export const sourceCode = (bytes: number) => joinFiles(/\.[jt]s$/, bytes);
/** It is cut anywhere, so a blank line ends it. */
export const markdown = (bytes: number) => `${joinFiles(/\.md$/, bytes)}\n\n`;

/** A square PNG of noise, a little under this size. */
export function picture(bytes: number): Buffer {
  const side = Math.floor(Math.sqrt(bytes / 3)) - 2;
  const rows = Array.from({ length: side }, () => Buffer.concat([Buffer.of(0), randomBytes(3 * side)]));
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  function chunk(type: string, ...data: Buffer[]): Buffer {
    const body = Buffer.concat([Buffer.from(type), ...data]);
    return Buffer.concat([word(body.length - 4), body, word(crc32(body))]);
  }
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', word(side), word(side), Buffer.of(8, 2, 0, 0, 0)),
    chunk('IDAT', deflateSync(Buffer.concat(rows), { level: 0 })),
    chunk('IEND'),
  ]);
}
