import { execFile } from 'node:child_process';
import { join } from 'node:path';

/**
 * Ends a process group and its descendants, which may have groups of their own. They are asked first, and
 * killed once `cleanedUp` settles.
 */
export async function killTree(leader: number, cleanedUp: () => Promise<void>): Promise<void> {
  if (process.platform === 'win32') {
    const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
    await outputOf(taskkill, ['/pid', String(leader), '/T', '/F']);
    return;
  }
  // Listed before any signal: a child whose parent has died can't be traced.
  const groups = await groupsUnder(leader);
  for (const group of groups) signalGroup(group, 'SIGTERM');
  await cleanedUp();
  for (const group of groups) signalGroup(group, 'SIGKILL');
}

export function groupExists(group: number): boolean {
  return process.platform !== 'win32' && signalGroup(group, 0);
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** The leader began a session, and groups never span sessions, so these hold no process but its own. */
async function groupsUnder(leader: number): Promise<Set<number>> {
  const table = await outputOf('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid=']);
  const processes = Array.from(table.matchAll(/(\d+) +(\d+) +(\d+)/g), ([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
  const children = Map.groupBy(processes, ({ parent }) => parent);
  const found = new Set(processes.filter(({ group }) => group === leader));
  for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child);
  return new Set([leader, ...Array.from(found, ({ group }) => group).filter((group) => group > 1)]);
}

/** Empty if the program is missing, as `ps` is in slim containers. */
function outputOf(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) => {
    execFile(program, args, { cwd: '/', windowsHide: true, maxBuffer: Infinity }, (_error, stdout) =>
      resolve(stdout),
    );
  });
}
