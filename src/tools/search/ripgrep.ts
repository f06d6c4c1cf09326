import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { createInterface } from 'node:readline';
import type { Checkout, Place } from '../../checkout/checkout.ts';
import type { Editor } from '../host.ts';

const timeoutSeconds = 30;

const commonArguments = [
  '--no-config',
  '--no-ignore-messages',
  '--hidden',
  '--no-require-git',
  '--path-separator=/',
  '--glob=!.git',
  '--glob=!node_modules',
];

/** Where a listing or a search looks. */
export function rootsOf(checkout: Checkout, path: string | undefined): Place[] {
  if (path && path !== '.') return [checkout.locate(path)];
  if (checkout.folders().length === 0) throw new Error('No folder is open, so give an absolute path.');
  return checkout.folders().map((folder) => checkout.locate(folder.path));
}

export interface Scope {
  cwd: string;
  target: string;
  /** The name of a file, given its path from `cwd`. */
  nameOf: (path: string) => string;
}

export function scopeOf({ real, name }: Place): Scope {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (stats?.isFile()) return { cwd: dirname(real), target: `./${basename(real)}`, nameOf: () => name };
  if (!stats?.isDirectory()) throw new Error(`${name} is not a file or a folder.`);
  return { cwd: real, target: './', nameOf: (path) => (name === '.' ? path : `${name}/${path}`) };
}

export interface RipgrepRun {
  args: string[];
  cwd: string;
  input?: string;
  signal: AbortSignal;
  /** Returns whether it wants more. */
  onLine(line: string): boolean;
  /** Some files could not be read. The others were. */
  onUnreadable?: () => void;
}

export const unreadableNote = '[Some files or folders could not be read, and were skipped.]';

/** Resolves to false if it stopped before the end. Rejects if it failed, which must never pass for no results. */
export function ripgrep(editor: Editor, run: RipgrepRun): Promise<boolean> {
  const { HOME, USERPROFILE, XDG_CONFIG_HOME, SystemRoot } = process.env;
  const child = spawn(editor.ripgrep, [...commonArguments, ...run.args], {
    cwd: run.cwd,
    // Enough to find the user's own ignore file.
    env: { HOME, USERPROFILE, XDG_CONFIG_HOME, SystemRoot },
    signal: run.signal,
    windowsHide: true,
  });
  // Node's own `timeout` leaves its timer running when the program can't start.
  const timer = setTimeout(() => child.kill(), timeoutSeconds * 1000);
  child.on('close', () => clearTimeout(timer));
  let complaint = '';
  let wanted = true;
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (complaint = (complaint + text).slice(0, 2000)));
  // It closes its input early if it refuses the pattern.
  child.stdin.on('error', () => {}).end(run.input);
  createInterface({ input: child.stdout, crlfDelay: Infinity }).on('line', (line) => {
    if (!wanted) return;
    wanted = run.onLine(line.replace(/^\.\//, ''));
    if (!wanted) child.kill();
  });
  return new Promise((resolve, reject) => {
    const fail = (cause: string) => reject(new Error(`ripgrep failed, so there is no result: ${cause}`));
    child.on('error', (error) => (run.signal.aborted ? reject(error) : fail(error.message)));
    child.on('close', (code, signal) => {
      // It exits with 1 when it finds nothing, and with 2 after any error, such as one file that it may not read.
      const isPartial = code === 2 && /^rg: \.\/[^:]/.test(complaint) && run.args.at(-1) === './';
      if (child.killed) resolve(false);
      else if (code === 0 || (code === 1 && !complaint) || isPartial) {
        if (isPartial) run.onUnreadable?.();
        resolve(wanted);
      } else fail(complaint.trim() || `it ended with ${code ?? signal}`);
    });
  });
}
