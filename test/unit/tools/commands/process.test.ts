import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startProcess } from '../../../../src/checkout/process.ts';
import { until } from '../../../support/until.ts';
import { isRunning, pidsIn } from '../kit.ts';

/** Starts a server and exits, as the launchers of `npx` do. On Windows, Node would end a child that is not detached. */
const launcher = `
const options = { detached: process.platform === 'win32', stdio: 'ignore' };
const server = require('node:child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)'], options);
server.unref();
console.log('pids', server.pid);
`;
/** Runs the launcher to its end, and stays. */
const shell = `
process.stdout.write(require('node:child_process').execFileSync(process.execPath, ['-e', ${JSON.stringify(launcher)}]));
setTimeout(() => {}, 60_000);
`;

async function serverOf({ stdout }) {
  const [server] = pidsIn(String(await once(stdout, 'data')));
  assert.ok(isRunning(server));
  return server;
}

describe('a server whose launcher has exited', () => {
  it('ends with the process that started the launcher', async () => {
    const started = startProcess(process.execPath, ['-e', shell]);
    const server = await serverOf(started.child);
    await started.end();
    await until(() => !isRunning(server));
  });

  it('is known to run on, and can be ended', async () => {
    const started = startProcess(process.execPath, ['-e', launcher]);
    const server = await serverOf(started.child);
    assert.equal(await started.runsOn, true);
    await started.end();
    await started.gone;
    await until(() => !isRunning(server));
  });

  it('is not imagined where nothing was left', async () => {
    assert.equal(await startProcess(process.execPath, ['-e', '']).runsOn, false);
  });

  it('ends when the host is killed', async () => {
    const module = import.meta.resolve('../../../../src/checkout/process.ts');
    const script = `import(${JSON.stringify(module)}).then(({ startProcess }) =>
      startProcess(process.execPath, ['-e', ${JSON.stringify(shell)}]).child.stdout.pipe(process.stdout))`;
    const host = spawn(process.execPath, ['-e', script]);
    const server = await serverOf(host);
    host.kill('SIGKILL');
    await until(() => !isRunning(server));
  });
});
