import { execFile } from 'node:child_process';
import { join } from 'node:path';
import type { ProcessFamily } from './process-group.ts';

/** On Windows: a process, and the descendants whose parents still run. */
export function windowsJob(pid: number): ProcessFamily {
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  return {
    isAlive: async () => false,
    kill: () =>
      new Promise((resolve) => {
        execFile(taskkill, ['/pid', String(pid), '/T', '/F'], { cwd: '/', windowsHide: true }, () =>
          resolve(),
        );
      }),
    release() {},
  };
}
