// Bundled with the host tests and loaded by the editor's extension host.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { format } from 'node:util';

/** Runs the tests that `load` defines, and writes mocha's report to a file, the one channel that every editor has. */
export async function runMocha(load: () => void, { report, grep }: { report: string; grep?: string }) {
  const { Mocha, reporters } = createRequire(import.meta.filename)('mocha');
  reporters.Base.consoleLog = (...args: unknown[]) =>
    writeFileSync(report, `${format(...args)}\n`, { flag: 'a' });
  const mocha = new Mocha({ timeout: 60_000, color: false, forbidOnly: true, failZero: true, grep });
  mocha.suite.emit('pre-require', globalThis, 'host', mocha);
  load();
  const failures = await new Promise((resolve) => mocha.run(resolve));
  if (failures) throw new Error('Extension host tests failed');
}
