import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { realPath } from '../paths.ts';
import type { Part } from './parse.ts';

/** They write any text to any file, or show or stage what git ignores. Git takes them shortened too. */
const riskyFlags = new Map([
  ['diff', /^--(?:ou|no-in)/],
  ['log', /^--ou/],
  ['show', /^--ou/],
  ['blame', /^--ou/],
  ['add', /^--f|^-\w*f/],
]);

/** Whether this use of git can do more than its subcommand suggests, so that no prefix covers it. */
export function isUnusualGit({ program, args }: Part, cwd: string): boolean {
  if (!/(?:^|\/)git(?:\.exe)?$/i.test(program)) return false;
  const subcommand = args[0]?.value ?? '';
  if (args.some(({ value }) => riskyFlags.get(subcommand)?.test(value))) return true;
  const repository = repositoryAround(realPath(cwd));
  // With no repository, `git diff` compares whole folders, secrets and all.
  return repository === 'bare' || (!repository && subcommand === 'diff');
}

/** A bare repository can be committed like any folder, with a `config` that names programs for git to run. */
function repositoryAround(folder: string): 'ordinary' | 'bare' | undefined {
  const has = (name: string) => existsSync(join(folder, name));
  if (has('HEAD') && (has('objects') || has('commondir'))) return 'bare';
  if (has('.git')) return 'ordinary';
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}
