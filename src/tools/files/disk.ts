import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';

/** With these there can be no copy to rename: a locked folder, another's file, a mounted file, a long name. */
const noCopy = new Set(['EACCES', 'EPERM', 'EROFS', 'EBUSY', 'EXDEV', 'EINVAL', 'ENOTSUP', 'ENAMETOOLONG']);

/** Refuses if something is there, and leaves no part of the file if it fails. */
export function createFile(path: string, bytes: Uint8Array): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.closeSync(fs.openSync(path, 'wx'));
  try {
    writeInPlace(path, bytes);
  } catch (error) {
    fs.rmSync(path);
    throw error;
  }
}

/** A full disk leaves the file as it was. So does a crash, where the file can be swapped for a copy. */
export function replaceFile(path: string, before: Uint8Array, after: Uint8Array): void {
  // A rename would get round a file's being read-only.
  fs.accessSync(path, fs.constants.W_OK);
  const stats = fs.statSync(path);
  // A copy would lose hard links, and on Windows the file's access rules and attributes.
  if (process.platform !== 'win32' && stats.nlink === 1 && swap(path, stats, after)) return;
  try {
    writeInPlace(path, after);
  } catch (error) {
    writeInPlace(path, before);
    throw error;
  }
}

function swap(path: string, { mode, uid, gid }: fs.Stats, bytes: Uint8Array): boolean {
  const copy = `${path}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    fs.writeFileSync(copy, bytes, { flag: 'wx', mode: 0o600, flush: true });
    fs.chownSync(copy, uid, gid);
    fs.chmodSync(copy, mode);
    fs.renameSync(copy, path);
    return true;
  } catch (error) {
    if (fs.existsSync(copy)) fs.rmSync(copy);
    if (noCopy.has((error as NodeJS.ErrnoException).code ?? '')) return false;
    throw error;
  }
}

function writeInPlace(path: string, bytes: Uint8Array): void {
  // Not truncated first: on a full disk, the old bytes still fit where they were.
  const file = fs.openSync(path, 'r+');
  try {
    fs.writeFileSync(file, bytes);
    fs.ftruncateSync(file, bytes.length);
  } finally {
    fs.closeSync(file);
  }
}
