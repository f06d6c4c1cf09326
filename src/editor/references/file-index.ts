import { setTimeout } from 'node:timers/promises';
import { ripgrep, rootsOf, scopeOf } from '../../tools/search/ripgrep.ts';
import type { Workspace } from '../../tools/workspace.ts';
import { NameIndex } from './name-index.ts';

const mostFiles = 500_000;
/** How long a key press waits for a new listing, before it is answered from an older or an unfinished one. */
const patienceMs = 20;
const keptMs = 60_000;

let index: NameIndex | undefined;
let listing: { next: NameIndex; done: Promise<void> } | undefined;
let freshUntil = 0;
let forget: NodeJS.Timeout | undefined;

/** The workspace's files and folders. A small one is listed anew at nearly every key press, a large one seldom. */
export async function fileIndex(
  workspace: Workspace,
  wait: boolean,
): Promise<{ index: NameIndex; partial: boolean }> {
  clearTimeout(forget);
  forget = globalThis.setTimeout(() => (index = undefined), keptMs).unref();
  if (index && performance.now() < freshUntil) return { index, partial: false };
  if (!listing) {
    const next = new NameIndex();
    listing = { next, done: list(workspace, next).finally(() => (listing = undefined)) };
  }
  const { next, done } = listing;
  await (wait ? done : Promise.race([done, setTimeout(patienceMs)]));
  return { index: index ?? next, partial: index !== next };
}

async function list(workspace: Workspace, next: NameIndex): Promise<void> {
  const started = performance.now();
  for (const root of workspace.folders().length > 0 ? rootsOf(workspace, undefined) : []) {
    const { cwd, target, nameOf } = scopeOf(root);
    const onLine = (path: string) => next.add(nameOf(path)) < mostFiles;
    await ripgrep(workspace, { args: ['--files', target], cwd, onLine, signal: AbortSignal.timeout(60_000) });
  }
  const now = performance.now();
  freshUntil = now + 10 * (now - started);
  index = next;
}
