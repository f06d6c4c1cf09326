import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { searchPath } from './environment.ts';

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
