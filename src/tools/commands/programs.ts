import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { realPath } from '../../checkout/checkout.ts';
import { type Argument, type Part, plainParts } from './parse.ts';

const oneOf = (names: string) => new RegExp(`^(?:${names.trim().split(/\s+/).join('|')})$`, 'i');

/** With other arguments these run anything, destroy something, read any file or reach another machine. */
const neverOffered = oneOf(`
  sudo doas su pkexec runas env xargs eval exec command builtin source \\. time timeout nice nohup setsid stdbuf
  watch strace trap alias export declare typeset readonly local set shopt unset hash enable read mapfile let
  printf test pushd popd busybox cmd powershell pwsh wsl start open xdg-open osascript cross-env dotenv
  rm rmdir unlink shred truncate dd mkfs.* mv cp ln install tee chmod chown chgrp kill pkill killall crontab
  systemctl launchctl shutdown reboot mount tar zip unzip patch rimraf
  find fd sed [gm]?awk rg ag [ef]grep less more vim? nano diff cut uniq jq yq od xxd base64 strings printenv
  curl wget ssh scp sftp rsync nc ncat socat telnet aws gcloud az gh kubectl helm terraform docker podman
  psql mysql sqlite3 redis-cli mongosh apt apt-get dnf yum brew
  ed ex nvim emacs gdb lldb expect script flock parallel tmux screen sponge openssl gpg gzip gunzip 7z
  del erase rd reg certutil
`);
const interpreters = oneOf(
  '(ba|z|da|k|fi|t?c|a|tcl)?sh node(js)? tsx ts-node python[\\d.]* py ruby perl php lua Rscript java',
);
/** Their first argument says what they do. */
const multiTools = oneOf(`
  git npm pnpm yarn bun deno cargo go dotnet uv poetry pipenv pip3? pipx bundle composer
  make just rake mvnw? gradlew? mix swift
`);
/** Each of their arguments can be a task. */
const taskRunners = oneOf('make just rake mvnw? gradlew?');
/** They only test, check or format, whatever their arguments. */
const checkers = oneOf(`
  jest vitest mocha ava tsc vue-tsc eslint oxlint stylelint prettier pytest unittest mypy pyright ruff flake8
  pylint black isort rspec rubocop phpunit phpstan pest ctest shellcheck
`);
const checks = /^(?:test|build|lint|check|typecheck|type-check|compile|clippy|vet)(?::[\w-]+)?$/;
/** These never end, or reach beyond the machine. */
const notChecks = /watch|dev|serve|deploy|publish|release/;
/** The words after these are another command. */
const launchers = /^(?:npx|bunx|uvx|(?:npm|pnpm|yarn|bundle) exec|(?:uv|poetry|pipenv) run|python[\d.]* -m) /;
const riskySubcommands = oneOf(`
  exec x dlx eval publish unpublish login config add i install ci remove rm uninstall create init get tool env
  node repl explore workspaces? set pkg link unlink un it update upgrade token yank
`);
const safeGitSubcommands = oneOf('status diff log show blame ls-files rev-parse add commit');
const plainWord = /^[\w@+:,./-]+$/;
const subcommand = /^[a-z][\w:-]*$/i;

/** How many words of `part` the longest matching prefix covers. Prefixes match whole words. 0 if none does. */
export function allowedWords(part: Part, prefixes: Part[]): number {
  const matches = prefixes.filter(
    ({ program, args }) =>
      program === part.program &&
      args.every(
        ({ value, glob }, index) => part.args[index]?.value === value && part.args[index].glob === glob,
      ),
  );
  return Math.max(0, ...matches.map(({ args }) => args.length + 1));
}

/** A prefix that is not one plain command allows nothing. */
export function parsePrefixes(prefixes: string[]): Part[] {
  return prefixes.map(plainParts).flatMap((parts) => (parts?.length === 1 ? parts : []));
}

/**
 * What "always allow" may cover for this part. Only a job that is known to test, build or look gets a prefix:
 * of any other program nothing says what other arguments would do, so it is allowed exactly as it stands.
 */
export function offerFor(part: Part): { prefix: string } | { exact: string } | undefined {
  const words = wordsOf(part);
  const reach = reachOf(words);
  if (!reach) return undefined;
  const prefix = reach === 'exact' ? [] : words.slice(0, reach);
  const onlyAsks = words.some((word) => /^--(?:help|version|dry-run)$/.test(word));
  if (prefix.length > 0 && !onlyAsks && prefix.every((word) => plainWord.test(word)))
    return { prefix: prefix.join(' ') };
  const exact = exactText(part);
  return exact ? { exact } : undefined;
}

/** The same text for the same words, however they were quoted. Undefined if the shell would expand one. */
export function exactText(part: Part): string | undefined {
  if (part.args.some(({ glob }) => glob)) return undefined;
  return wordsOf(part)
    .map((word) => (/^[\w@+:,./=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');
}

/** Whether it would be offered today. An earlier release offered shorter ones, which allow nothing now. */
export function isJobPrefix(prefix: string): boolean {
  const words = prefix.split(' ');
  return reachOf(words) === words.length;
}

/** Whether an "always allow" of this part's prefix covers the rest of it too. */
export function staysInJob(part: Part): boolean {
  return typeof reachOf(wordsOf(part)) === 'number';
}

/** Such a command is the project's to define, wherever its program comes from. */
export function runsProjectCode(part: Part): boolean {
  const name = programName(part.program);
  if (name === 'git') return part.args[0]?.value === 'commit';
  return (
    part.program.includes('/') ||
    interpreters.test(name) ||
    multiTools.test(name) ||
    launchers.test(`${name} `) ||
    staysInJob(part)
  );
}

export function isCheck(name: string): boolean {
  return checks.test(name) && !notChecks.test(name);
}

function wordsOf({ program, args }: Part): string[] {
  return [program, ...args.map(({ value }) => value)];
}

function programName(program: string): string {
  return program.replace(/^.*\/|\.(?:exe|cmd|bat)$/gi, '');
}

/** How many of the words name a known job, or whether they can be allowed exactly, or not at all. */
function reachOf([program = '', ...args]: string[]): number | 'exact' | undefined {
  const name = programName(program);
  const [first = '', second = ''] = args;
  if (name.startsWith('-') || !name || neverOffered.test(name) || isBuiltIn(name.toLowerCase()))
    return undefined;

  const launcher = launchers.exec([name, ...args].join(' '))?.[0].split(' ').length;
  if (launcher) {
    const launched = reachOf(args.slice(launcher - 2));
    return typeof launched === 'number' ? launched + launcher - 1 : launched;
  }
  if (interpreters.test(name)) {
    if (first === '--test') return 2;
    if (!/^[^-].*\.\w+$|^artisan$/.test(first)) return undefined;
    return second === 'test' ? 3 : 'exact';
  }
  if (name === 'git') return safeGitSubcommands.test(first) ? 2 : undefined;
  if (checkers.test(name)) return subcommand.test(first) ? 2 : 1;
  if (!multiTools.test(name)) return first === 'test' ? 2 : 'exact';
  if (!subcommand.test(first) || riskySubcommands.test(first)) return undefined;
  if (taskRunners.test(name)) return namesOnlyChecks(args) ? 2 : 'exact';
  if (!/^(?:run|run-script|task|pip)$/.test(first) || name === 'cargo' || name === 'dotnet')
    return isCheck(first) ? 2 : 'exact';
  if (!/^[^-]/.test(second) || riskySubcommands.test(second)) return undefined;
  return isCheck(second) ? 3 : 'exact';
}

/** In `make test deploy`, the last word is another task. Flags, their values and variables are not. */
function namesOnlyChecks(args: string[]): boolean {
  const takesValue = /^(?:--tests|-pl|-j|-x)$/;
  return args.every(
    (word, index) => isCheck(word) || /^-|=/.test(word) || takesValue.test(args[index - 1] ?? ''),
  );
}

/**
 * The programs that need no approval, with the only flags that they may have. None of these flags writes,
 * runs something, follows links into a folder, or names a file.
 */
const flagsOf = new Map([
  ['pwd', /^-[LP]$/],
  ['true', /^$/],
  ['echo', /^/],
  ['ls', /^-[1AFSadhlprt]+$/],
  ['cat', /^-[nbs]+$/],
  ['head', /^-[nc]?\d*$/],
  ['tail', /^-[nc]?\+?\d*$/],
  ['wc', /^-[clmw]+$/],
  ['sort', /^-[fhnru]+$/],
  ['grep', /^-(?=.)[EFHchilnoqsvwx]*(?:[ABCm]\d*)?$/],
]);

function isBuiltIn(program: string): boolean {
  return program === 'cd' || flagsOf.has(program);
}

/** The arguments that a built-in program may open. Undefined if it is not built in, or not used like this. */
export function builtInPaths({ program, args }: Part): Argument[] | undefined {
  const flags = flagsOf.get(program);
  const isFlag = ({ value }: Argument) => value.startsWith('-');
  if (!flags || args.some((arg) => isFlag(arg) && (arg.glob || !flags.test(arg.value)))) return undefined;
  if (program === 'echo') return args.filter(({ glob }) => glob);
  const operands = args.filter((arg) => !isFlag(arg));
  // The first is the pattern, or else a flag's number.
  const paths = program === 'grep' && !operands[0]?.glob ? operands.slice(1) : operands;
  // On macOS, what looks like a flag is a file once an operand has come.
  return [...paths, ...args.slice(args.findIndex((arg) => !isFlag(arg)) + 1).filter(isFlag)];
}

/** They write any text to any file, show or stage what git ignores, or replace a commit. Git takes them shortened too. */
const riskyFlags = new Map([
  ['diff', /^--(?:ou|no-in)/],
  ['log', /^--ou/],
  ['show', /^--ou/],
  ['blame', /^--ou/],
  ['add', /^--f|^-\w*f/],
  ['commit', /^--am/],
]);

/** A secret in a diff is masked by its file's heading and the marks at the start of each line. */
const reshapesDiff = /^--(?:no-pr|src|dst|line-p|word|color-w|graph|output-i)/;

function keepsTheStart({ program }: Part): boolean {
  return program === 'head' || program === 'wc';
}

function hasFlag(args: Argument[], flag: RegExp | undefined): boolean {
  return args.some(({ value }) => flag?.test(value));
}

function printsDiff(subcommand: string, args: Argument[]): boolean {
  if (subcommand === 'log') return hasFlag(args, /^-\w*[puUL]|^--(?:patch|unified|cc|word|color-w)/);
  if (subcommand !== 'diff' && subcommand !== 'show') return false;
  return !hasFlag(args, /^--(?:stat|name-|numstat)/) || hasFlag(args, /^-\w*[puU]|^--(?:patch|unified)/);
}

/** Whether this use of git can do more than its subcommand suggests, so that no prefix covers it. */
export function isUnusualGit({ program, args, pipedTo = [] }: Part, cwd: string): boolean {
  if (!/(?:^|\/)git(?:\.exe)?$/i.test(program)) return false;
  const subcommand = args[0]?.value ?? '';
  if (hasFlag(args, riskyFlags.get(subcommand))) return true;
  const isReshaped = hasFlag(args, reshapesDiff) || !pipedTo.every(keepsTheStart);
  if (isReshaped && printsDiff(subcommand, args)) return true;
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
