import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { cache } from './paths.ts';

/** Installs a package into the cache, once, and returns its folder. It may be for another platform. */
export function cachedPackage(name: string, version: string): string {
  const prefix = join(cache, `${name.replace(/^@.*\//, '')}-${version}`);
  if (!existsSync(prefix)) {
    console.log(`Installing ${name} ${version}…`);
    mkdirSync(cache, { recursive: true });
    const cwd = mkdtempSync(`${prefix}.partial-`);
    const flags = '--prefix . --force --ignore-scripts --no-audit --no-fund --loglevel=error';
    execSync(`npm install ${flags} ${name}@${version}`, { cwd, stdio: 'inherit' });
    renameSync(cwd, prefix);
  }
  return join(prefix, 'node_modules', name);
}
