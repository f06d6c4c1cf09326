import { join } from 'node:path';
import * as esbuild from 'esbuild';
import { scratchFolder } from '../../scripts/paths.ts';
import { rest, type Agent } from './agent.ts';
import type * as libraryLoop from './library-loop.ts';
import type { Panel } from './panel.ts';

declare global {
  var loop: typeof libraryLoop;
}

/** What the editor and the provider library cost between two requests, with no agent around them. */
export async function startLibrary({ model, workbench }: Panel): Promise<Agent> {
  const outfile = join(scratchFolder('library'), 'loop.cjs');
  await esbuild.build({
    entryPoints: [join(import.meta.dirname, 'library-loop.ts')],
    outfile,
    bundle: true,
    minify: true,
    platform: 'node',
  });
  const { project } = workbench;
  let running: Promise<void> = Promise.resolve();
  return {
    model,
    project,
    tools: { read: 'read', run: 'run' },
    newSession: () =>
      workbench.evaluate((_, file) => {
        globalThis.loop = process.getBuiltinModule('node:module').createRequire(file)(file);
      }, outfile),
    async prompt(text) {
      await rest();
      running = workbench.evaluate((_, ...args) => loop.run(...args), model.baseUrl, project, text);
      return performance.now();
    },
    steer: () => Promise.reject(new Error('The bare loop takes no steering')),
    queue: (texts) => workbench.evaluate((_, texts) => void loop.rows.push(...texts), texts),
    idle: () => running,
  };
}
