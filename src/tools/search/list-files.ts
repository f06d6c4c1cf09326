import * as z from 'zod/mini';
import type { Place } from '../../checkout/checkout.ts';
import { readPermission } from '../files/permissions.ts';
import type { ToolHost } from '../host.ts';
import { done, type Tool } from '../tool.ts';
import { globMatcher } from './glob.ts';
import { ripgrep, rootsOf, scopeOf, unreadableNote } from './ripgrep.ts';

const shownFiles = 400;
const countedFiles = 100_000;

const schema = z.object({ pattern: z.optional(z.string()), path: z.optional(z.string()) });

export function listFilesTool(host: ToolHost): Tool<z.infer<typeof schema>> {
  return {
    name: 'list_files',
    description:
      'List the files that git does not ignore, under path, matching a glob pattern such as src/**/*.ts.',
    kind: 'search',
    effect: 'read',
    schema,
    describe: ({ pattern, path }) => ({ title: [path, pattern].filter(Boolean).join(' ') || '.' }),
    prepare({ pattern, path }) {
      const roots = rootsOf(host.checkout, path);
      return {
        permission: (mode) => readPermission(roots, mode),
        run: async ({ signal }) => done(await list(host, roots, pattern, signal)),
      };
    },
  };
}

async function list(host: ToolHost, roots: Place[], pattern: string | undefined, signal: AbortSignal) {
  const matches = globMatcher(pattern);
  const names: string[] = [];
  let complete = true;
  let note = '';
  const onUnreadable = () => (note = `\n${unreadableNote}`);
  for (const root of roots) {
    const scope = scopeOf(root);
    const onLine = (path: string) => {
      if (matches(path, scope.nameOf(path))) names.push(scope.nameOf(path));
      return names.length < countedFiles;
    };
    complete &&= await ripgrep(host.editor, {
      args: ['--files', scope.target],
      cwd: scope.cwd,
      signal,
      onLine,
      onUnreadable,
    });
  }
  if (complete && names.length <= shownFiles) return (names.sort().join('\n') || 'No files match.') + note;

  // The shallowest files say most about a project.
  const byDepth = [...Map.groupBy(names, (name) => name.split('/').length)].sort(([a], [b]) => a - b);
  const ordered = byDepth.flatMap(([, group]) => group.sort());
  const folders = Map.groupBy(ordered.slice(shownFiles), (name) =>
    name.split('/').slice(0, -1).slice(0, 2).join('/'),
  );
  const largest = [...folders].sort(([, a], [, b]) => b.length - a.length).slice(0, 30);
  return (
    [
      ...ordered.slice(0, shownFiles).sort(),
      '[There are more. Narrow the pattern or the path. Not shown:]',
      ...largest.map(([folder, rest]) => `${folder || '.'}/ (${rest.length} files)`),
    ].join('\n') + note
  );
}
