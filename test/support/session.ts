import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defaultSettings } from '../../src/protocol/settings.ts';
import { createRuntime } from '../../src/runtime/runtime.ts';
import { folderWorkspace } from './workspace.ts';

/**
 * The real runtime, as one window has it, with its sessions in a temporary folder or in `root`.
 * With `sessionId` it opens that session; otherwise it creates one. `settings` can be changed as the test goes.
 * `host` replaces parts of what the sessions are given, and other options go to `createRuntime`.
 */
export function openTestSessions({ settings: overrides = {}, root, sessionId, host, ...parts }) {
  const folder = root ?? mkdtempSync(join(tmpdir(), 'tiller-sessions-'));
  const settings = { ...defaultSettings, model: 'scripted/model', ...overrides };
  const switches = new Map();
  const errors = [];
  const { workspace = folderWorkspace() } = parts;
  const runtime = createRuntime({
    root: folder,
    settings: () => settings,
    switches: {
      get: (id) => switches.get(id),
      set: (id, value) => (value === undefined ? switches.delete(id) : switches.set(id, value)),
    },
    workspace,
    mcp: workspace.mcp,
    resolveModel: () => Promise.reject(new Error('This test gave no model.')),
    resolveReferences: () => Promise.resolve([]),
    logError: (error) => errors.push(error),
    ...parts,
  });
  const { sessions, operations } = runtime;
  Object.assign(sessions.host, host);
  const session = sessionId ? sessions.open(sessionId) : sessions.create();
  sessions.show(session.id);

  /** Resolves to the first truthy value of `predicate`, which is tried now and after every notification. */
  const until = (predicate) =>
    new Promise((resolve, reject) => {
      const attempt = () => {
        try {
          const value = predicate();
          if (!value) return;
          resolve(value);
        } catch (error) {
          reject(error);
        }
        stop();
      };
      const stop = sessions.subscribe(attempt);
      attempt();
    });

  return {
    root: folder,
    settings,
    switches,
    sessions,
    operations,
    mcpServers: runtime.mcpServers,
    session,
    until,
    call: (name, params = {}) => operations.call(name, { sessionId: session.id, ...params }),
    idle: () => until(() => !session.status().running),
    async dispose() {
      await runtime.dispose();
      if (!root) rmSync(folder, { recursive: true, force: true });
      if (errors.length > 0) throw errors[0];
    },
  };
}
