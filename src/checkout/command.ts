import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TextDecoder } from 'node:util';
import type { BlobId } from '../protocol/message.ts';
import { encodingLabel } from './encoding-label.ts';
import { searchPath } from './environment.ts';
import { Output, type OutputStore } from './output.ts';
import { type Exit, type StartedProcess, startProcess } from './process.ts';

/** What the user's settings say of the commands that run in a folder. */
export interface TerminalSettings {
  /** The editor's name for the encoding of the files there. */
  encoding?: string;
}

export interface CommandOptions {
  cwd: string;
  /** Takes the whole of an output that is cut. */
  store?: OutputStore;
  timeoutSeconds?: number;
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface CommandResult {
  status: 'done' | 'failed' | 'interrupted';
  /** Clean and bounded. */
  output: string;
  /** The file with the middle too, if `output` lacks it. */
  outputBlob?: BlobId;
  /** How it ended, in one sentence for the model. */
  ending: string;
}

export interface RunningCommand extends Pick<StartedProcess, 'gone'> {
  /** Never rejects. After a stop or a timeout, it settles once the processes have ended. */
  readonly result: Promise<CommandResult>;
  /** What it has printed since this was last called, clean and bounded. */
  readonly takeUnread: () => string;
  /** Also ends what a finished command left running. */
  readonly stop: () => Promise<void>;
}

/** A longer timer would fire at once. */
const longestTimerMs = 2 ** 31 - 1;

/** Nobody is there to page, edit or answer. */
const unattended = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  AWS_PAGER: '',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_TERMINAL_PROMPT: '0',
  TERM: 'dumb',
  NO_COLOR: '1',
  FORCE_COLOR: undefined,
  PYTHONUNBUFFERED: '1',
};

/** Runs a shell command with its input closed. */
export function startShellCommand(
  command: string,
  options: CommandOptions & TerminalSettings,
): RunningCommand {
  const { cwd, timeoutSeconds, signal, onOutput } = options;
  const shell = commandShell();
  // PWD and CDPATH decide where `cd` goes, and the policy has counted on these values.
  const folders = { PWD: cwd, CDPATH: undefined };
  // On Windows, a project's scripts expect to find the batch files beside them.
  const { NoDefaultCurrentDirectoryInExePath } = process.env;
  const env = { ...unattended, ...folders, NoDefaultCurrentDirectoryInExePath };
  const { child, exited, gone, end } = startProcess(shell.program, shell.args(command), { cwd, env });
  child.stdin.end();

  const output = new Output(options.store);
  let finished = false;
  for (const stream of [child.stdout, child.stderr]) {
    const decoder = outputDecoder(shell, options.encoding);
    // The pipes are drained even after the end, or a daemon that writes to them would block.
    stream.on('data', (chunk: Buffer) => {
      const text = finished ? '' : output.write(decoder.decode(chunk, { stream: true }));
      if (text) onOutput?.(text);
    });
  }

  let cut: Omit<CommandResult, 'output'> | undefined;
  const cutShort = (status: CommandResult['status'], ending: string) => {
    cut ??= { status, ending };
    return end();
  };
  const stop = () => cutShort('interrupted', 'Stopped before it finished. It may have had effects.');
  const onAbort = () => void stop();
  const onTimeout = () =>
    void cutShort('failed', `Timed out after ${timeoutSeconds} s and was ended. It may have had effects.`);
  const timer = timeoutSeconds
    ? setTimeout(onTimeout, Math.min(timeoutSeconds * 1000, longestTimerMs))
    : undefined;
  signal?.addEventListener('abort', onAbort);
  if (signal?.aborted) onAbort();

  const result = exited.then(async (exit): Promise<CommandResult> => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
    if (cut) await end();
    finished = true;
    const { text, ...file } = output.end();
    return { output: text, ...file, ...(cut ?? describeExit(exit)) };
  });
  return { result, gone, stop, takeUnread: () => output.takeUnread() };
}

function outputDecoder(shell: Shell, encoding = 'utf8'): TextDecoder {
  // PowerShell is told to print UTF-8, and no program prints UTF-16 because the files are in it.
  if (shell.name === 'PowerShell' || encoding.startsWith('utf')) return new TextDecoder();
  try {
    return new TextDecoder(encodingLabel(encoding));
  } catch {
    // Commands must still run where the files are in a DOS code page.
    return new TextDecoder();
  }
}

/** The output and then the ending, for the model. */
export function resultText({ output, ending }: Pick<CommandResult, 'output' | 'ending'>): string {
  return `${output.trimEnd() || '(no output)'}\n${ending}`;
}

function describeExit({ code, signal, error }: Exit): Omit<CommandResult, 'output'> {
  if (error) return { status: 'failed', ending: `Could not start: ${error.message}` };
  if (signal) return { status: 'failed', ending: `Ended by ${signal}.` };
  return { status: code === 0 ? 'done' : 'failed', ending: `Exit code ${code}.` };
}

export interface Shell {
  name: 'bash' | 'sh' | 'PowerShell';
  program: string;
  args(command: string): string[];
}

// Node's pipes are sockets, on which `> /dev/stderr` fails. Through `cat` the command has a real pipe, and
// just one, which also keeps its two streams in order. `cat` outlasts a Stop, to pass on the last words.
// The loop gives it a moment to end, since in a container with no init nothing else would reap it.
const throughPipe = `exec > >(trap "" TERM; exec cat) 2>&1
"$BASH" --norc -c "$1" bash
code=$?
exec >/dev/null 2>&1
for _ in {1..20}; do kill -0 $! && sleep 0.001; done
exit $code`;

let found: Shell | undefined;

/** The shell that runs commands: bash wherever there is one, since only bash's syntax can be checked. */
export function commandShell(): Shell {
  return (found ??= process.platform === 'win32' ? windowsShell() : posixShell());
}

function posixShell(): Shell {
  const program = [...searchPath(), '/bin'].map((folder) => join(folder, 'bash')).find(existsSync);
  // Without --norc, a bash whose input is a socket takes itself for a remote login and reads ~/.bashrc.
  return program
    ? { name: 'bash', program, args: (command) => ['--norc', '-c', throughPipe, 'bash', command] }
    : { name: 'sh', program: '/bin/sh', args: (command) => ['-c', command] };
}

function windowsShell(): Shell {
  // Git's bash is found from git itself: the `bash` on the PATH is WSL's, which has other files and tools.
  const program = searchPath()
    .filter((folder) => existsSync(join(folder, 'git.exe')))
    .map((folder) => join(folder, '..', 'bin', 'bash.exe'))
    .find(existsSync);
  if (program) {
    // Git's bash splits its command line by rules of its own. Encoded, the command arrives as it was checked.
    const encoded = (command: string) => Buffer.from(command).toString('base64');
    return {
      name: 'bash',
      program,
      args: (command) => ['-c', `eval "$(base64 -d <<< ${encoded(command)})"`],
    };
  }
  return {
    name: 'PowerShell',
    program: join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0/powershell.exe'),
    args: (command) => [
      '-NoProfile',
      '-NonInteractive',
      '-Command',
      `[Console]::OutputEncoding = [Text.UTF8Encoding]::new()\n${command}`,
    ],
  };
}
