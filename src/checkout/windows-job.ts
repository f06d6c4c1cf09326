// Windows keeps no trace of a process whose parent has exited, as the launchers of `npx` and of a pipeline do,
// so `taskkill /T` misses it. A job object holds every descendant. Node has no call for one, hence Koffi.
import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { ProcessFamily } from './process-group.ts';

type Call = (...args: (number | Buffer | null)[]) => number;

interface Koffi {
  load(library: string): { func(prototype: string): Call };
}

// From winnt.h, for 64-bit systems.
const extendedLimits = { id: 9, size: 144, flagsAt: 16 };
const basicAccounting = { id: 1, size: 48, activeProcessesAt: 40 };
const killOnJobClose = 0x2000;
const setQuotaAndTerminate = 0x0101;

let kernel: ReturnType<typeof loadKernel> | undefined;

function loadKernel() {
  const koffi = createRequire(import.meta.filename)(`@koromix/koffi-win32-${process.arch}`) as Koffi;
  const library = koffi.load('kernel32.dll');
  return {
    createJob: library.func('intptr_t CreateJobObjectW(void *, void *)'),
    setLimits: library.func('int SetInformationJobObject(intptr_t, int, void *, uint32_t)'),
    query: library.func('int QueryInformationJobObject(intptr_t, int, void *, uint32_t, void *)'),
    openProcess: library.func('intptr_t OpenProcess(uint32_t, int, uint32_t)'),
    assign: library.func('int AssignProcessToJobObject(intptr_t, intptr_t)'),
    terminate: library.func('int TerminateJobObject(intptr_t, uint32_t)'),
    close: library.func('int CloseHandle(intptr_t)'),
  };
}

/** Call it straight after the spawn, before the process has had time to start another. */
export function windowsJob(pid: number): ProcessFamily {
  try {
    return jobOf(pid);
  } catch {
    // A policy may forbid the library or the job, and the process must still be ended.
    return { isAlive: async () => false, kill: () => taskkill(pid), release() {} };
  }
}

function jobOf(pid: number): ProcessFamily {
  const { createJob, setLimits, query, openProcess, assign, terminate, close } = (kernel ??= loadKernel());
  const job = createJob(null, null);
  const limits = Buffer.alloc(extendedLimits.size);
  // Windows closes the handle of a host that is killed, and that ends the job.
  limits.writeUInt32LE(killOnJobClose, extendedLimits.flagsAt);
  const child = openProcess(setQuotaAndTerminate, 0, pid);
  const isAssigned = setLimits(job, extendedLimits.id, limits, limits.length) && assign(job, child);
  close(child);
  if (!isAssigned) {
    close(job);
    throw new Error('The process could not be put in a job.');
  }
  return {
    async isAlive() {
      const counts = Buffer.alloc(basicAccounting.size);
      query(job, basicAccounting.id, counts, counts.length, null);
      return counts.readUInt32LE(basicAccounting.activeProcessesAt) > 0;
    },
    kill: async () => void terminate(job, 1),
    release: () => void close(job),
  };
}

function taskkill(pid: number): Promise<void> {
  const program = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  return new Promise((resolve) => {
    execFile(program, ['/pid', String(pid), '/T', '/F'], { cwd: '/', windowsHide: true }, () => resolve());
  });
}
