import { basename, join, relative, sep } from 'node:path';
import * as z from 'zod/mini';
import { contains, type Place } from '../../checkout/checkout.ts';
import { isLikelySecret } from '../../checkout/sensitive-paths.ts';
import type { Blobs } from '../../log/blobs.ts';
import { standardEncoding } from '../files/encoding.ts';
import { outputPlace, readPermission } from '../files/permissions.ts';
import type { ToolHost } from '../host.ts';
import { done, type Tool } from '../tool.ts';
import { globMatcher } from './glob.ts';
import { ripgrep, type RipgrepRun, rootsOf, scopeOf, unreadableNote } from './ripgrep.ts';

const resultLength = 20_000;

const schema = z.object({
  pattern: z.string().check(z.minLength(1)),
  path: z.optional(z.string()),
  glob: z.optional(z.string()),
  ignoreCase: z.optional(z.boolean()),
  literal: z.optional(z.boolean()),
  context: z.optional(z.int().check(z.gte(0))),
});
type Query = z.infer<typeof schema>;

/** Takes one line of a file, as `number:text`, and returns whether there is room for more. */
type Collect = (name: string, line: string) => boolean;

export function searchTool(host: ToolHost, blobs: Blobs): Tool<Query> {
  return {
    name: 'search',
    description:
      'Search file contents with a ripgrep regex; context is lines around each match. ' +
      'Skips ignored files and likely secrets.',
    kind: 'search',
    effect: 'read',
    schema,
    describe: ({ pattern }) => ({ title: pattern }),
    prepare(query) {
      const output = outputPlace(blobs, query.path);
      const roots = output ? [output] : rootsOf(host.checkout, query.path);
      // Outputs are stored as UTF-8, and ripgrep would put the workspace's encoding before their mark.
      const editor = output ? { ...host.editor, encoding: () => 'utf8' } : host.editor;
      return {
        permission: (mode) => readPermission(roots, mode),
        run: async ({ signal }) => done(await search({ ...host, editor }, roots, query, signal)),
      };
    },
  };
}

async function search(host: ToolHost, roots: Place[], query: Query, signal: AbortSignal): Promise<string> {
  const found: { name: string; line: string }[] = [];
  let length = 0;
  const collect: Collect = (name, line) => {
    length += line.length + (found.at(-1)?.name === name ? 1 : name.length + 3);
    // Half a word may be half a key, which could not be recognised and masked.
    found.push({ name, line: line.replace(/(?<=[^\w+/-])[\w+/-]{1,200}(?= \[\.\.\. )/, '') });
    return length < resultLength;
  };
  let complete = true;
  let note = '';
  const common = { signal, onUnreadable: () => (note = `\n${unreadableNote}`) };
  for (const root of roots) complete &&= await searchRoot(host, root, query, collect, common);
  const files = [...Map.groupBy(found, ({ name }) => name)].sort(([a], [b]) => (a < b ? -1 : 1));
  const blocks = files.map(([name, lines]) => [name, ...lines.map(({ line }) => line)].join('\n'));
  if (!complete) blocks.push('[Stopped early. Narrow the pattern, the path or the glob.]');
  return (blocks.join('\n\n') || 'No matches.') + note;
}

async function searchRoot(
  host: ToolHost,
  root: Place,
  query: Query,
  collect: Collect,
  common: Pick<RipgrepRun, 'signal' | 'onUnreadable'>,
) {
  const { cwd, target, nameOf } = scopeOf(root);
  const matches = globMatcher(query.glob);
  // A root that is itself secret was asked about.
  const wanted = (path: string) =>
    matches(path, nameOf(path)) &&
    (root.secret || ![root.name, basename(cwd)].some((folder) => isLikelySecret(`${folder}/${path}`)));
  const unsaved = host.editor
    .unsavedPaths()
    .filter((path) => contains(root.real, path))
    .map((path) => relative(cwd, path).replaceAll(sep, '/'))
    .filter(wanted);
  const run = (args: string[], take: (path: string, line: string) => boolean, input?: string) => {
    const onLine = (output: string) => {
      const end = output.indexOf('\0');
      return end < 0 || take(output.slice(0, end), output.slice(end + 1));
    };
    return ripgrep(host.editor, { ...common, args: [...queryArguments(query), ...args], cwd, input, onLine });
  };

  for (const path of unsaved) {
    const text = host.editor.unsavedBuffer(join(cwd, path))?.text;
    if (!(await run(['-'], (_, line) => collect(nameOf(path), line), text))) return false;
  }
  return run(
    [...diskArguments(query, host.editor.encoding(root.real)), target],
    (path, line) => unsaved.includes(path) || !wanted(path) || collect(nameOf(path), line),
  );
}

function queryArguments({ pattern, ignoreCase, literal, context = 0 }: Query): string[] {
  return [
    ...'--null --with-filename --line-number --crlf --engine=auto --max-columns=300 --max-columns-preview'.split(
      ' ',
    ),
    ignoreCase ? '--ignore-case' : '--case-sensitive',
    literal ? '--fixed-strings' : '--no-fixed-strings',
    pattern.includes('\n') || pattern.includes('\\n') ? '--multiline' : '--no-multiline',
    `--context=${Math.min(context, 50)}`,
    `--regexp=${pattern}`,
  ];
}

function diskArguments({ glob = '' }: Query, editorEncoding: string): string[] {
  const encoding = standardEncoding(editorEncoding) ?? 'utf-8';
  // Spares ripgrep the files that the glob would drop anyway.
  const extension = /^(?!!).*(\*\.(?:\w+|\{[\w,]+\}))$/.exec(glob)?.[1];
  return [
    `--encoding=${encoding === 'utf-8' ? 'auto' : encoding}`,
    ...(extension ? [`--type-add=wanted:${extension}`, '--type=wanted'] : []),
  ];
}
