import { setTimeout } from 'node:timers/promises';
import { ripgrep, rootsOf, scopeOf } from '../../tools/search/ripgrep.ts';
import type { Workspace } from '../../tools/workspace.ts';
import { NameIndex } from './name-index.ts';

const mostFiles = 500_000;
/** How long a key press waits for a new listing when there is an older one to answer from. */
const patienceMs = 80;
const keptMs = 60_000;

let index: NameIndex | undefined;
let listing: Promise<NameIndex> | undefined;
let freshUntil = 0;
let forget: NodeJS.Timeout | undefined;

/** The workspace's files and folders. A small one is listed anew at nearly every key press, a large one seldom. */
export async function fileIndex(workspace: Workspace, { wait = true } = {}): Promise<NameIndex | undefined> {
  clearTimeout(forget);
  forget = globalThis.setTimeout(() => (index = undefined), keptMs).unref();
  if (index && performance.now() < freshUntil) return index;
  listing ??= list(workspace).finally(() => (listing = undefined));
  return index || !wait ? Promise.race([listing, setTimeout(patienceMs, index)]) : listing;
}

async function list(workspace: Workspace): Promise<NameIndex> {
  const started = performance.now();
  const next = new NameIndex();
  for (const root of workspace.folders().length > 0 ? rootsOf(workspace, undefined) : []) {
    const { cwd, target, nameOf } = scopeOf(root);
    const onLine = (path: string) => next.add(nameOf(path)) < mostFiles;
    await ripgrep(workspace, { args: ['--files', target], cwd, onLine, signal: AbortSignal.timeout(60_000) });
  }
  const now = performance.now();
  freshUntil = now + 10 * (now - started);
  return (index = next);
}
