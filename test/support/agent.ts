import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rowsOf } from '../../src/protocol/queue.ts';
import { DirectModel } from './direct-model.ts';
import { openTestSessions } from './session.ts';
import { folderWorkspace } from './workspace.ts';

export const hold = { command: 'node hold.cjs' };
export const writing = (path) => ({ path, content: `${path}\n` });

/** One window with the real loop, engines, tools and log, on a scripted model. Options go to `openTestSessions`. */
export function openAgent({ project, model = new DirectModel(), ...options } = {}) {
  const folder = project ?? realpathSync.native(mkdtempSync(join(tmpdir(), 'tiller-project-')));
  const workspace = folderWorkspace(folder);
  workspace.state.ownCheckCommand = options.settings?.checkCommand;
  const window = openTestSessions({
    workspace,
    resolveModel: model.resolve,
    minimumBackOffMs: 1,
    ...options,
    settings: { model: model.id, ...options.settings },
  });
  const { session, call, until } = window;
  const heard = [];
  window.sessions.subscribe((_session, { event }) => event && heard.push(event));
  const events = (type) => heard.filter((event) => !type || event.type === type);
  const entries = (kind) => session.view().entries.filter((entry) => entry.kind === kind);
  const calls = () => entries('call').map((entry) => entry.call);
  const write = (name, text) => writeFileSync(join(folder, name), text);
  let turnsSeen = 0;
  /** How the next turn that this has not yet answered for ends. */
  const ending = () => {
    const index = turnsSeen++;
    return until(() => events('turn/end')[index]?.ending);
  };
  const prompt = (intent) => (text, extra) => call('prompt', { text, intent, ...extra });
  const rowId = (text) => session.queue().items.find((item) => item.preview === text).id;

  return {
    ...window,
    model,
    workspace,
    project: folder,
    events,
    entries,
    calls,
    write,
    ending,
    status: () => session.status(),
    items: () => session.queue().items,
    statuses: () => calls().map(({ status }) => status),
    has: (name) => existsSync(join(folder, name)),
    read: (name) => readFileSync(join(folder, name), 'utf8'),
    doing: (kind) => until(() => session.status().running?.activity.kind === kind),
    card: () => until(() => session.status().cards[0]?.id),
    /** The `hold` command has started. */
    holding: () => until(() => calls().at(0)?.output?.includes('holding')),
    release: () => write('release', ''),
    send: prompt('send'),
    queue: prompt('queue'),
    steer: prompt('steer'),
    rowId,
    update: (text, action) => call('updateQueue', { itemId: rowId(text), action }),
    sendNow: (text) => call('sendNow', { itemId: rowId(text), turnId: session.queue().turnId }),
    rows: (of = session) => rowsOf(of.queue()).map((row) => row.preview),
    steering: () =>
      session.queue().items.flatMap((item) => (item.placement === 'steering' ? item.preview : [])),
    /** The user's messages in the transcript. */
    logged: (of = session) =>
      of.entries(0).flatMap((entry) => (entry.kind === 'user' ? entry.message.text : [])),
    /** Starts a turn, queues rows behind it, and returns its first request, held open. */
    async start(text = 'task', ...rows) {
      await prompt('send')(text);
      for (const row of rows) await prompt('queue')(row);
      return model.next();
    },
    async complete(step, text = 'done') {
      step.reply(text);
      assert.deepEqual(await ending(), { outcome: 'completed' });
    },
    async continue() {
      await call('continueTurn', { turnId: session.status().continuable });
      return model.next();
    },
    async dispose() {
      await window.dispose();
      if (!project) rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** `openAgent` for a mocha suite: what a test opens is closed after it. */
export function agentsOfSuite() {
  const opened = [];
  afterEach(async () => {
    for (const agent of opened.splice(0).reverse()) await agent.dispose();
  });
  return (options) => {
    const agent = openAgent(options);
    opened.push(agent);
    return agent;
  };
}

/** `openAgent` in full mode, with `a.txt` and the `hold` command in its project. */
export function openWorkingAgent(options = {}) {
  const opened = openAgent({ ...options, settings: { mode: 'full', ...options.settings } });
  cpSync(join(import.meta.dirname, '../fixtures/hold.cjs'), join(opened.project, 'hold.cjs'));
  opened.write('a.txt', 'alpha\n');
  return opened;
}

export let agent;
export let model;

/** Gives each test of the enclosing suite a new working `agent` and its `model`. */
export function useAgent() {
  beforeEach(() => {
    agent = openWorkingAgent();
    model = agent.model;
  });
  afterEach(async () => {
    await agent.dispose();
    assert.deepEqual(model.faults, []);
  });
}

/** A checkout whose commands start no process. Each is put in `runs`, and ends when the test calls its `end`. */
export function heldCommands(checkout, runs) {
  checkout.startCommand = (command, { signal, onOutput } = {}) => {
    const { promise: result, resolve } = Promise.withResolvers();
    const end = (status, output = '') => resolve({ status, output, ending: `It is ${status}.` });
    const stop = async () => end('interrupted');
    signal?.addEventListener('abort', stop);
    runs.push({ command, end });
    // As a real command's output would, this wakes a test that waits for it.
    onOutput?.('started\n');
    return { result, gone: result, stop };
  };
  return checkout;
}
