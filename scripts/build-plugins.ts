import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import { root } from './paths.ts';

/** The page carries its styles, and the rules of the icons that it never names would be half of them. */
export const usedIconsOnly: Plugin = {
  name: 'used-icons-only',
  setup(build) {
    build.onLoad({ filter: /codicon\.css$/ }, ({ path }) => {
      const sources = globSync('webview/**/*.{ts,tsx}', { cwd: root })
        .map((file) => readFileSync(join(root, file), 'utf8'))
        .join();
      const contents = readFileSync(path, 'utf8').replaceAll(
        /^\.codicon-([\w-]+):before .*$/gm,
        (rule, name: string) => (sources.includes(`'${name}'`) || sources.includes(`"${name}"`) ? rule : ''),
      );
      return { contents, loader: 'css' };
    });
  },
};

/**
 * Chunks are split by file, so activation would load all of zod that the tools and the SDKs use later.
 * The protocol's own copy holds only what the protocol uses.
 */
export const ownZodForProtocol: Plugin = {
  name: 'own-zod-for-protocol',
  setup(build) {
    const own = 'protocol';
    build.onResolve({ filter: /^(zod\/|\.)/ }, async ({ path, importer, resolveDir, kind, pluginData }) => {
      const isEntry = path.startsWith('zod/') && importer.startsWith(join(root, 'src/protocol'));
      if (!isEntry && pluginData !== own) return undefined;
      const resolved = await build.resolve(path, { resolveDir, kind });
      return { ...resolved, suffix: `?${own}` };
    });
    build.onLoad({ filter: /zod/ }, ({ path, suffix }) =>
      suffix ? { contents: readFileSync(path), pluginData: own } : undefined,
    );
  },
};
