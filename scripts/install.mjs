// Runs before anything is installed, so it is plain JavaScript for Node 20.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);

function packagesOf(lockFile) {
  const file = new URL(lockFile, root);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}

// npm writes this second lock file when an install has finished.
const installed = packagesOf('node_modules/.package-lock.json');
const isCurrent = Object.entries(packagesOf('package-lock.json')).every(([path, { version, optional }]) =>
  installed[path] ? installed[path].version === version : optional || path === '',
);

if (!isCurrent) {
  console.log('Installing dependencies with npm ci…');
  // npm's warnings here are about the system's Node. The scripts run on the one that this installs.
  const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund --progress --loglevel=error', {
    cwd: fileURLToPath(root),
    shell: true,
    stdio: 'inherit',
  });
  process.exitCode = status ?? 1;
}
