import { type ChildProcessWithoutNullStreams, execFile } from 'node:child_process';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { childEnvironment, type Environment, windowsProgram, withoutSecrets } from './environment.ts';
import { Terminal } from './terminal.ts';

export interface ProcessOptions {
  cwd?: string;
  /** Added to the editor's environment. */
  env?: Environment;
}

/** How a process ended. With `error`, it never started. */
export interface Exit {
  code: number | null;
  signal?: NodeJS.Signals | null;
  error?: Error;
}

export interface StartedProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** The process has exited and its output is read, even if a daemon still holds the pipes. Never rejects. */
  readonly exited: Promise<Exit>;
  /** Nothing is left of its process group either. */
  readonly gone: Promise<void>;
  /** Ends the process and everything that it started. Never rejects. */
  readonly end: () => Promise<void>;
}

const drainMs = 500;
const cleanUpMs = 1000;
const leftoverPollMs = 1000;
const lastWordsLength = 4000;

/** Starts a program, with no shell, so that it can be ended whole and never outlives the extension host. */
export function startProcess(program: string, args: string[], options: ProcessOptions = {}): StartedProcess {
  const env = childEnvironment(options.env);
  const child = spawn(process.platform === 'win32' ? windowsProgram(program, env) : program, args, {
    cwd: options.cwd,
    env,
    // Its own process group, and no terminal to prompt on. On Windows this would open a console instead.
    detached: process.platform !== 'win32',
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  const { pid } = child;
  if (pid !== undefined) watchGroup(pid);
  // A write to a process that has died fails. `exited` is what reports the death.
  child.stdin.on('error', () => {});

  const closed = new Promise<void>((resolve) => child.once('close', () => resolve()));
  const closedWithin = (ms: number) =>
    // The extra turn of the event loop reads what arrived while the host was too busy to look.
    Promise.race([closed, setTimeout(ms, undefined, { ref: false }).then(() => setImmediate())]);
  const exited = new Promise<Exit>((resolve) => {
    child.on('error', (error) => resolve({ code: null, error }));
    child.once('exit', (code, signal) => void closedWithin(drainMs).then(() => resolve({ code, signal })));
  });

  // The id may be given to another process once the group is empty, so it is never signalled after that.
  let isGone = false;
  const gone = exited.then(async () => {
    while (pid !== undefined && groupExists(pid)) await setTimeout(leftoverPollMs, undefined, { ref: false });
    isGone = true;
    if (pid !== undefined) unwatchGroup(pid);
  });

  let ending: Promise<void> | undefined;
  async function end(): Promise<void> {
    if (pid !== undefined && !isGone) await killTree(pid, () => closedWithin(cleanUpMs));
    await exited;
  }
  return { child, exited, gone, end: () => (ending ??= end()) };
}

/** Gives the end of what a process has written to stderr, which says why it failed. */
export function keepLastWords({ child }: StartedProcess, env?: Environment): () => string {
  let words = '';
  const terminal = new Terminal((text) => (words = (words + text).slice(-2 * lastWordsLength)));
  child.stderr.setEncoding('utf8').on('data', (text: string) => terminal.write(text));
  return () => {
    terminal.flush();
    // Cut last, so that no part of a key is left at the start.
    return withoutSecrets(words, env).slice(-lastWordsLength);
  };
}

/**
 * Ends a process group and its descendants, which may have groups of their own. They are asked first, and
 * killed once `cleanedUp` settles.
 */
async function killTree(leader: number, cleanedUp: () => Promise<void>): Promise<void> {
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

function groupExists(group: number): boolean {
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

// A host that is killed runs no clean-up, but its pipes close. So one shell waits on a pipe for the list of
// live process groups, and ends those of the last list when the pipe closes.
const watcherScript = `
end() {
  for child in $(pgrep -P "$1"); do end "$child"; done
  kill -s KILL -- "-$1" "$1"
}
while read -r line; do groups=$line; done
for group in $groups; do end "$group"; done
`;

const watchedGroups = new Set<number>();
let watcher: Writable | undefined;

function watchGroup(group: number): void {
  watchedGroups.add(group);
  tellWatcher();
}

function unwatchGroup(group: number): void {
  watchedGroups.delete(group);
  tellWatcher();
}

function tellWatcher(): void {
  if (process.platform === 'win32') return;
  watcher ??= startWatcher();
  watcher.write(`${[...watchedGroups].join(' ')}\n`);
}

function startWatcher(): Writable {
  const child = spawn('/bin/sh', ['-c', watcherScript], {
    cwd: '/',
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  }) as ChildProcessWithoutNullStreams;
  const forget = () => {
    if (watcher === child.stdin) watcher = undefined;
  };
  child.on('error', forget).on('exit', forget).unref();
  return child.stdin.on('error', forget);
}
