// Puts the real outside agents through the queue scenarios, on a scripted model:
//   npm run agents [-- <agent>… <mocha options>]
// It needs Linux, `unshare` and `ip`. The first run installs about 1.3 GB into the cache.
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { cachedPackage } from '../../scripts/npm.ts';
import { root } from '../../scripts/paths.ts';
import { agents } from './agents.ts';

const given = process.argv.slice(2);
const chosen = given.filter((argument) => argument in agents);
const options = given.filter((argument) => !(argument in agents));
const onlyLoopback = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec nice "$@"', 'sh'];
const mocha = [process.execPath, join(root, 'node_modules/mocha/bin/mocha.js'), '--exit', '--timeout=45000'];

for (const name of chosen.length > 0 ? chosen : Object.keys(agents)) {
  const { status, error } = spawnSync(
    'unshare',
    [...onlyLoopback, ...mocha, join(import.meta.dirname, 'real.test.ts'), ...options],
    {
      cwd: root,
      stdio: 'inherit',
      env: {
        PATH: `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`,
        AGENT: name,
        AGENT_FOLDER: cachedPackage(agents[name].package, agents[name].version),
        TRACE: process.env.TRACE,
      },
    },
  );
  if (error) console.error(`Could not run unshare: ${error.message}`);
  if (status !== 0) process.exitCode = 1;
}
