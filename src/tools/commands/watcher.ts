import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';

// A host that is killed runs no clean-up, but its pipes close. So one shell waits on a pipe for the list of
// live process groups, and ends those of the last list when the pipe closes.
const script = `
end() {
  for child in $(pgrep -P "$1"); do end "$child"; done
  kill -s KILL -- "-$1" "$1"
}
while read -r line; do groups=$line; done
for group in $groups; do end "$group"; done
`;

const groups = new Set<number>();
let watcher: Writable | undefined;

export function watchGroup(group: number): void {
  groups.add(group);
  tellWatcher();
}

export function unwatchGroup(group: number): void {
  groups.delete(group);
  tellWatcher();
}

function tellWatcher(): void {
  if (process.platform === 'win32') return;
  watcher ??= startWatcher();
  watcher.write(`${[...groups].join(' ')}\n`);
}

function startWatcher(): Writable {
  const child = spawn('/bin/sh', ['-c', script], {
    cwd: '/',
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const forget = () => {
    if (watcher === child.stdin) watcher = undefined;
  };
  child.on('error', forget).on('exit', forget).unref();
  return child.stdin.on('error', forget);
}
