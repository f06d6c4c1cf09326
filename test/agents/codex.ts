// Runs the queue scenarios against the real codex-acp, on a scripted model: node test/agents/codex.ts
// It needs Linux, `unshare` and `ip`. The first run installs about 400 MB into the cache. Arguments go to mocha.
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { cachedPackage } from '../../scripts/npm.ts';
import { root } from '../../scripts/paths.ts';

const agent = join(cachedPackage('@agentclientprotocol/codex-acp', '2.14.1'), 'dist/index.js');
const mocha = [
  process.execPath,
  join(root, 'node_modules/mocha/bin/mocha.js'),
  '--exit',
  '--timeout',
  '60000',
];
const tests = [join(import.meta.dirname, 'codex.test.ts'), ...process.argv.slice(2)];
const onlyLoopback = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

const { status, error } = spawnSync('unshare', [...onlyLoopback, ...mocha, ...tests], {
  cwd: root,
  stdio: 'inherit',
  env: { PATH: `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`, CODEX_ACP: agent },
});
if (error) console.error(`Could not run unshare: ${error.message}`);
process.exitCode = status ?? 1;
