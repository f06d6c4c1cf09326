import { resolve } from 'node:path';
import { t } from '@vscode/l10n';
import type { Mode } from '../../protocol/settings.ts';
import { locate } from '../paths.ts';
import { allow } from '../tool.ts';
import type { Permission } from '../toolbox.ts';
import type { Workspace } from '../workspace.ts';
import { argumentConcern, locateLiteral, pathConcern, placeConcern } from './arguments.ts';
import { builtInPaths } from './built-in.ts';
import { isUnusualGit } from './git.ts';
import { plainParts, type Part } from './parse.ts';
import { allowedWords, offeredPrefix, parsePrefixes } from './prefixes.ts';
import { commandShell } from './shell.ts';

/** Why a command asks. With `always`, allowing those prefixes is all that it lacks. */
interface Doubt {
  reason?: string;
  always?: string[];
}

// Each argument is looked up on the disk in each folder, and the host waits for that.
const maxArguments = 200;
const maxFolders = 16;

/** Whether `command` may run in `cwd`, an absolute path. `shell` is the name of the shell that will run it. */
export function commandPermission(
  command: string,
  cwd: string,
  mode: Mode,
  workspace: Workspace,
  shell: string = commandShell().name,
): Permission {
  if (mode === 'plan' || !workspace.trusted()) {
    return { kind: 'forbid', reason: 'Commands do not run in plan mode.' };
  }
  if (mode === 'full') return allow;
  const doubt = mode === 'ask' ? {} : doubtAbout(command, cwd, workspace, shell);
  if (!doubt) return allow;
  const { name } = locate(workspace, cwd);
  const title = name === '.' ? t('Run this command?') : t('Run this command in {0}?', name);
  const { always } = doubt;
  return {
    kind: 'ask',
    card: { title, detail: command, ...doubt },
    remember: always && (() => workspace.allowAlways('command', always)),
  };
}

function doubtAbout(command: string, cwd: string, workspace: Workspace, shell: string): Doubt | undefined {
  if (shell !== 'bash')
    return { reason: t('Only bash commands can be checked, and this one runs in {0}.', shell) };
  const start = placeConcern(locate(workspace, cwd));
  if (start) return { reason: start };
  const parts = plainParts(command);
  if (!parts) {
    return {
      reason: t('It has a redirect, a substitution, a variable or other syntax that can’t be checked.'),
    };
  }
  if (parts.flatMap(({ args }) => args).length > maxArguments) return {};

  const prefixes = parsePrefixes(workspace.allowedCommands());
  const missing = new Set<string>();
  // A `cd` may fail or be skipped, so a part is judged in every folder that it could find itself in.
  const visited = new Set([cwd]);
  let folders = [cwd];
  for (const part of parts) {
    if (!part.chained) folders = [...visited];
    if (part.program === 'cd') {
      const moved = foldersAfter(part, folders, workspace);
      if (!Array.isArray(moved)) return moved;
      folders = moved;
      for (const folder of moved) visited.add(folder);
      if (visited.size > maxFolders) return {};
      continue;
    }
    const paths = builtInPaths(part);
    let allowed = allowedWords(part, prefixes);
    if (!paths && !allowed) {
      const prefix = offeredPrefix(part);
      if (!prefix) return {};
      missing.add(prefix);
      allowed = prefix.split(' ').length;
    }
    const [args, concern] =
      allowed || !paths ? [part.args.slice(allowed - 1), argumentConcern] : [paths, pathConcern];
    for (const folder of folders) {
      for (const arg of args) {
        const reason = concern(arg, folder, workspace);
        if (reason) return { reason };
      }
      if (isUnusualGit(part, folder)) return {};
    }
  }
  return missing.size > 0 ? { always: [...missing] } : undefined;
}

function foldersAfter({ args }: Part, folders: string[], workspace: Workspace): string[] | Doubt {
  const [target] = args;
  if (!target || args.length > 1 || target.glob || target.value.startsWith('-')) return {};
  // bash drops `..` before it follows links, and tries the other way round if that leads nowhere.
  const moved = new Set(
    folders.flatMap((folder) => [
      resolve(folder, target.value),
      locateLiteral(workspace, target.value, folder).real,
    ]),
  );
  const reason = [...moved].map((folder) => placeConcern(locate(workspace, folder))).find(Boolean);
  return reason ? { reason } : [...moved];
}
