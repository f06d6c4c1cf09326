import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { childEnvironment, windowsProgram } from './environment.ts';

const programsFolder = process.platform === 'win32' ? 'Scripts' : 'bin';

/** By folder of programs. A pull that brings one changes the folder's time. */
const known = new Map<string, { changed: number; isCommitted: boolean }>();

/** The programs of the nearest Python environment, from `cwd` up to `root`, that did not come with the repository. */
export function venvPrograms(cwd: string, root: string): string | undefined {
  const programs = join(cwd, '.venv', programsFolder);
  const changed = changeTime(programs);
  if (changed !== undefined && !isCommitted(programs, changed)) return programs;
  return cwd.length <= root.length || dirname(cwd) === cwd ? undefined : venvPrograms(dirname(cwd), root);
}

function changeTime(folder: string): number | undefined {
  try {
    return statSync(folder, { throwIfNoEntry: false })?.mtimeMs;
  } catch {
    // `.venv` is a file, as some tools make it.
    return undefined;
  }
}

function isCommitted(programs: string, changed: number): boolean {
  const earlier = known.get(programs);
  if (earlier?.changed === changed) return earlier.isCommitted;
  const env = childEnvironment();
  const git = process.platform === 'win32' ? windowsProgram('git', env) : 'git';
  // Asked from inside the folder, git also sees through a link or a submodule.
  const args = ['-C', programs, '-c', 'core.fsmonitor=false', 'ls-files'];
  const { stdout, stderr } = spawnSync(git, args, {
    cwd: '/',
    env: { ...env, LC_ALL: 'C' },
    encoding: 'utf8',
    windowsHide: true,
  });
  // Where git refuses to look, as in another user's clone, nothing is known of the folder.
  const committed = Boolean(stdout) || /^fatal: (?!not a git repository)/m.test(stderr);
  known.set(programs, { changed, isCommitted: committed });
  return committed;
}
