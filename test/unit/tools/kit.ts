import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from '../../../scripts/paths.ts';
import { Blobs } from '../../../src/log/blobs.ts';
import { undoFile } from '../../../src/tools/files/undo.ts';
import { createTools } from '../../../src/tools/index.ts';
import { folderWorkspace } from '../../support/workspace.ts';

export const call = (name, args) => ({ type: 'call' as const, id: 'c', name, args });
export const edit = (path, oldText, newText, replaceAll?) =>
  call('edit_file', { path, oldText, newText, replaceAll });
export const write = (path, content) => call('write_file', { path, content });

/** A real toolbox on a new folder, `project`, that holds `files`. Paths may lead out of it with `..`. */
export function openToolbox(files = {}, folders = ['project']) {
  const base = scratchFolder('tools');
  const path = (name) => join(base, folders[0], name);
  const put = (name, data) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), data);
  };
  for (const folder of folders) mkdirSync(join(base, folder));
  for (const [name, data] of Object.entries(files)) put(name, data);

  const workspace = folderWorkspace(...folders.map((folder) => join(base, folder)));
  const blobs = new Blobs(join(base, 'session'));
  const events = [];
  const record = (...more) => void events.push(...more);
  const toolbox = createTools(workspace).createToolbox({ blobs, record });
  const context = {
    turnId: 't1',
    signal: new AbortController().signal,
    onOutput() {},
    ask: async () => undefined,
    record,
  };
  const runAll = async (...calls) => (await toolbox.prepare(calls)).run(context);
  const run = async (one) => (await runAll(one))[0];
  const changes = () => events.filter((event) => event.type === 'file/change');
  return {
    workspace,
    state: workspace.state,
    blobs,
    events,
    toolbox,
    context,
    path,
    put,
    run,
    runAll,
    changes,
    bytes: (name) => readFileSync(path(name)),
    text: (name) => readFileSync(path(name), 'utf8'),
    read: async (name, more = {}) => (await run(call('read_file', { path: name, ...more }))).text,
    permission: async (mode, ...calls) => (await toolbox.prepare(calls)).permission(mode),
    undo(name) {
      const own = changes().filter((change) => change.path === path(name));
      return undoFile(workspace, { ...own.at(-1), edits: own.map((change) => change.edit) }, blobs);
    },
  };
}
