import fs from 'node:fs';

const { writeSync } = fs;

/** Fills the disk under the logs after `writes` more appends: each later one gets half its bytes in, then fails. */
export function fillDisk(writes = 0, onFailure = () => {}) {
  fs.writeSync = (file, bytes, offset, length, position) => {
    const isAppend = Buffer.isBuffer(bytes) && bytes.subarray(0, 7).toString() === '{"crc":';
    if (!isAppend || writes-- > 0) return writeSync(file, bytes, offset, length, position);
    writeSync(file, bytes, offset, length >> 1, position);
    onFailure();
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  };
}

export function freeDisk() {
  fs.writeSync = writeSync;
}
