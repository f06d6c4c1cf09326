import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createNativeEngine } from '../../src/engines/native/engine.ts';
import { rowsOf } from '../../src/protocol/queue.ts';
import { createTools } from '../../src/tools/index.ts';
import { ScriptedModel } from './scripted-model.ts';
import { openTestSessions } from './session.ts';
import { folderWorkspace } from './workspace.ts';

/** One window with the real loop, engine, tools and log, on a scripted model. Options go to `openTestSessions`. */
export function openAgent({ project, modelFor, ...options } = {}) {
  const folder = project ?? realpathSync.native(mkdtempSync(join(tmpdir(), 'tiller-project-')));
  const model = new ScriptedModel();
  const { createToolbox } = createTools(folderWorkspace(folder));
  const window = openTestSessions({
    createEngine: async (session) =>
      createNativeEngine(session, {
        resolveModel: (modelFor?.(session.id) ?? model).resolve,
        createToolbox,
        minimumBackOffMs: 1,
      }),
    ...options,
    settings: { model: model.id, ...options.settings },
  });
  const { session, call } = window;
  const prompt = (intent) => (text, extra) => call('prompt', { text, intent, ...extra });
  const rowId = (text) => session.queue().items.find((item) => item.preview === text).id;

  return {
    ...window,
    model,
    project: folder,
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
    async start(text, ...rows) {
      await prompt('send')(text);
      for (const row of rows) await prompt('queue')(row);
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
