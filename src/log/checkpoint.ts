import { readFileSync, rmSync, writeFileSync } from 'node:fs';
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

/** Never throws: without a checkpoint, the next opening is only slower. */
export function writeCheckpoint(folder: string, key: number, value: unknown): void {
  const path = join(folder, name);
  try {
    const body = serialize(value);
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32BE(crc32(body, key));
    writeFileSync(path, Buffer.concat([checksum, body]), { mode: 0o600 });
  } catch {
    try {
      // On a disk that is nearly full, what was written has taken the room that the log needs.
      rmSync(path);
    } catch {
      // Nothing was written.
    }
  }
}
