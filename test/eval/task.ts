import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnvironment, writeFile } from '../support/profile.ts';

type Files = Record<string, string>;

export interface Task {
  name: string;
  language: keyof typeof interpreters;
  files: Files;
  prompt: string;
  /** `ignored` is a solution to the prompt alone, which `test` must fail. */
  steer?: { text: string; ignored: Files };
  /** A script that throws unless the task is solved. It is never written to the project. */
  test: string;
  /** The files that a right answer changes. */
  solution: Files;
}

const interpreters = {
  javascript: { program: process.execPath, flags: ['-e'], print: 'console.log' },
  python: { program: 'python3', flags: ['-B', '-c'], print: 'print' },
};

export function requirePython(): void {
  if (spawnSync(interpreters.python.program, ['--version']).status !== 0)
    throw new Error('The Python tasks of the eval need python3 on the PATH, and it was not found.');
}

/** Leaves only these files in `project`. */
export function layOut(project: string, files: Files): void {
  rmSync(project, { recursive: true, force: true, maxRetries: 5 });
  for (const [name, text] of Object.entries(files)) writeFile(join(project, name), text);
}

export function isSolved({ language, test }: Task, project: string): boolean {
  const { program, flags, print } = interpreters[language];
  // Python's cache misses an edit that keeps a file's size and falls in the same second.
  rmSync(join(project, '__pycache__'), { recursive: true, force: true });
  // Code that exits with 0 as it is imported has passed nothing, so the script must reach its last line.
  const { status, stdout } = spawnSync(program, [...flags, `${test}\n${print}('all passed')`], {
    cwd: project,
    env: cleanEnvironment(project),
    encoding: 'utf8',
    timeout: 20_000,
  });
  return status === 0 && stdout.includes('all passed');
}
