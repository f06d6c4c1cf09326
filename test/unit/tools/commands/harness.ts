import { execFileSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Blobs } from '../../../../src/log/blobs.ts';
import { createTools } from '../../../../src/tools/index.ts';
import { folderWorkspace } from '../../../support/workspace.ts';

/** The real toolbox on a scratch folder that has these files. */
export function openToolbox(files = {}) {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'tiller-commands-')));
  const folder = join(root, 'project');
  mkdirSync(folder);
  const write = (name, content) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);

  const workspace = folderWorkspace(folder);
  const blobs = new Blobs(join(root, 'session'));
  const events = [];
  const emitter = new EventEmitter();
  const record = (...recorded) => {
    events.push(...recorded);
    emitter.emit('record');
  };
  const tools = createTools(workspace);
  const toolbox = tools.createToolbox({ blobs, record });
  const prepare = (name, args) => toolbox.prepare([{ type: 'call', id: 'call-1', name, args }]);
  return {
    root,
    folder,
    write,
    workspace,
    blobs,
    events,
    toolbox,
    prepare,
    recorded: () => once(emitter, 'record'),
    async call(name, args, context = {}) {
      const prepared = await prepare(name, args);
      const signal = new AbortController().signal;
      const [outcome] = await prepared.run({ turnId: 'turn-1', signal, onOutput() {}, record, ...context });
      return outcome;
    },
    async dispose() {
      await Promise.all([toolbox.dispose(), tools.dispose()]);
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** A zombie has ended, although it can still be signalled. */
export function isRunning(pid) {
  try {
    if (process.platform === 'win32') return process.kill(Number(pid), 0);
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).includes('Z');
  } catch {
    return false;
  }
}

/** Prints the ids of a child that ignores SIGTERM and of a grandchild in a session of its own, then waits. */
export const family = `
process.on('SIGTERM', () => {});
const { pid } = require('node:child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)'], { detached: true, stdio: 'ignore' });
console.log('pids', process.pid, pid);
setTimeout(() => {}, 60_000);
`;

export function pidsIn(text) {
  return /pids ([\d ]+)\n/.exec(text)?.[1].split(' ').map(Number);
}
