// Runs mocha in a real extension host, beside the installed VSIX: node host-runner.ts [files] [-g title]
import { existsSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { runTests } from '@vscode/test-electron';
import * as esbuild from 'esbuild';
import { root, scratchFolder } from '../../scripts/paths.ts';
import { launchChromium, startCodeServer } from './code-server.ts';
import { createProfile, fixtureExtensions, writeFile, type Profile } from './profile.ts';

/** Bundling would otherwise give every file the bundle's own place. */
const keepImportMeta: esbuild.Plugin = {
  name: 'keep-import-meta',
  setup(build) {
    build.onLoad({ filter: /\.ts$|ripgrep.lib.index\.js$/ }, ({ path }) => ({
      loader: 'ts',
      contents: readFileSync(path, 'utf8')
        .replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path)))
        .replaceAll('import.meta.dirname', JSON.stringify(dirname(path)))
        .replaceAll('import.meta.filename', JSON.stringify(path)),
    }));
  },
};

/** The tests become an extension of their own, in CommonJS, since only `require` finds `vscode` in every editor. */
async function bundleTests(folder: string, files: string[], options: object): Promise<void> {
  const load = files.map((file) => `require(${JSON.stringify(resolve(root, file))});`).join('');
  const contents = `exports.run = () => require('./host-entry.ts').runMocha(() => {${load}}, ${JSON.stringify(options)});`;
  await esbuild.build({
    stdin: { contents, resolveDir: import.meta.dirname },
    outfile: join(folder, 'tests.cjs'),
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    external: ['vscode'],
    plugins: [keepImportMeta],
  });
  const manifest = {
    name: 'host',
    publisher: 'tiller-test',
    version: '0.0.0',
    engines: { vscode: '^1.109.0' },
  };
  writeFile(join(folder, 'package.json'), JSON.stringify({ ...manifest, main: 'tests.cjs' }));
}

async function runInCodeServer(profile: Profile, folder: string): Promise<number> {
  const [server, browser] = await Promise.all([startCodeServer(profile), launchChromium()]);
  try {
    const page = await browser.newPage();
    const exit = Promise.withResolvers<number>();
    setTimeout(() => exit.reject(new Error('The extension host tests never ended')), 300_000).unref();
    await page.exposeFunction('codeAutomationExit', exit.resolve);
    await page.exposeFunction('codeAutomationLog', (level: string, args: unknown[]) => {
      if (level === 'error' && String(args).includes(folder)) console.error(...args);
    });
    const remote = `vscode-remote://${new URL(server.url).host}${folder}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote],
      ['extensionTestsPath', `${remote}/tests.cjs`],
    ]);
    await page.goto(`${server.url}?${new URLSearchParams({ folder: profile.project, payload }).toString()}`);
    return await exit.promise;
  } finally {
    await browser.close();
    await server.stop();
  }
}

function runInDesktop({ editor, args, env, project }: Profile, folder: string): Promise<number> {
  // runTests adds to this process's environment, so what must not be passed on is unset by name.
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name.toUpperCase(), undefined]));
  return runTests({
    vscodeExecutablePath: editor.path,
    extensionDevelopmentPath: folder,
    extensionTestsPath: join(folder, 'tests.cjs'),
    extensionTestsEnv: { ...unset, ...env },
    launchArgs: [project, ...args, '--use-inmemory-secretstorage'],
  });
}

const { values, positionals } = parseArgs({
  options: { grep: { type: 'string', short: 'g' } },
  allowPositionals: true,
});
const folder = scratchFolder('host');
const report = join(folder, 'report.txt');
const files = positionals.length > 0 ? positionals : globSync('test/host/*.test.ts', { cwd: root }).sort();
await bundleTests(folder, files, { report, grep: values.grep });
const profile = await createProfile({
  extensions: existsSync(fixtureExtensions) ? readdirSync(fixtureExtensions) : [],
});
try {
  process.exitCode = await (profile.editor.kind === 'desktop' ? runInDesktop : runInCodeServer)(
    profile,
    folder,
  );
} finally {
  if (existsSync(report)) console.log(readFileSync(report, 'utf8'));
}
