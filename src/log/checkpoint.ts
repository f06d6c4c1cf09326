import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';

const name = 'checkpoint';

/** Undefined if there is none, if it is damaged, or if it was written with another `key`. */
export function readCheckpoint(folder: string, key: number): unknown {
  try {
    const bytes = readFileSync(join(folder, name));
    const body = bytes.subarray(4);
    return bytes.readUInt32BE() === crc32(body, key) ? deserialize(body) : undefined;
  } catch {
    return undefined;
  }
}

export function writeCheckpoint(folder: string, key: number, value: unknown): void {
  const body = serialize(value);
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(body, key));
  try {
    writeFileSync(join(folder, name), Buffer.concat([checksum, body]), { mode: 0o600 });
  } catch {
    // Without it the next opening is only slower.
  }
}
