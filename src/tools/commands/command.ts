import { Cleaner, HeadAndTail } from './output.ts';
import { startProcess, type Exit, type StartedProcess } from './process.ts';
import { commandShell } from './shell.ts';

export interface CommandOptions {
  cwd: string;
  timeoutSeconds?: number;
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface CommandResult {
  status: 'done' | 'failed' | 'interrupted';
  /** Clean and bounded. */
  output: string;
  /** How it ended, in one sentence for the model. */
  ending: string;
}

export interface RunningCommand extends Pick<StartedProcess, 'gone'> {
  /** Never rejects. After a stop or a timeout, it settles once the processes have ended. */
  readonly result: Promise<CommandResult>;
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
export function startCommand(command: string, options: CommandOptions): RunningCommand {
  const { cwd, timeoutSeconds, signal, onOutput } = options;
  const shell = commandShell();
  // PWD and CDPATH decide where `cd` goes, and the policy has counted on these values.
  const folders = { PWD: cwd, CDPATH: undefined };
  // On Windows, a project's scripts expect to find the batch files beside them.
  const { NoDefaultCurrentDirectoryInExePath } = process.env;
  const env = { ...unattended, ...folders, NoDefaultCurrentDirectoryInExePath };
  const { child, exited, gone, end } = startProcess(shell.program, shell.args(command), { cwd, env });
  child.stdin.end();

  const output = new HeadAndTail();
  let finished = false;
  for (const stream of [child.stdout, child.stderr]) {
    const cleaner = new Cleaner();
    // The pipes are drained even after the end, or a daemon that writes to them would block.
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      const text = finished ? '' : cleaner.clean(chunk);
      if (!text) return;
      output.add(text);
      onOutput?.(text);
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
    return { output: output.toString(), ...(cut ?? describeExit(exit)) };
  });
  return { result, gone, stop };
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
