import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defaultSettings } from '../../src/protocol/settings.ts';
import { createOperations } from '../../src/sessions/operations.ts';
import { Sessions } from '../../src/sessions/sessions.ts';

const notProvided = (name) => () => Promise.reject(new Error(`This test gave no ${name}.`));

/**
 * Real sessions, as one window has them, in a temporary folder or in `root`.
 * With `sessionId` it opens that session; otherwise it creates one. `settings` can be changed as the test goes.
 */
export function openTestSessions({ settings: overrides = {}, root, sessionId, ...host }) {
  const folder = root ?? mkdtempSync(join(tmpdir(), 'tiller-sessions-'));
  const settings = { ...defaultSettings, model: 'scripted/model', ...overrides };
  const switches = new Map();
  const errors = [];
  const sessions = new Sessions({
    root: folder,
    settings: () => settings,
    switches: {
      get: (id) => switches.get(id),
      set: (id, value) => (value === undefined ? switches.delete(id) : switches.set(id, value)),
    },
    createEngine: notProvided('createEngine'),
    runCheck: notProvided('runCheck'),
    undoFile: notProvided('undoFile'),
    resolveReferences: () => Promise.resolve([]),
    logError: (error) => errors.push(error),
    ...host,
  });
  const operations = createOperations(sessions);
  const session = sessionId ? sessions.open(sessionId) : sessions.create();
  sessions.show(session.id);

  /** Resolves to the first truthy value of `predicate`, which is tried now and after every change. */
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
      const stop = sessions.onChange(attempt);
      attempt();
    });

  return {
    root: folder,
    settings,
    switches,
    sessions,
    operations,
    session,
    until,
    call: (name, params = {}) => operations.call(name, { sessionId: session.id, ...params }),
    idle: () => until(() => !session.status().running),
    async dispose() {
      await sessions.dispose();
      if (!root) rmSync(folder, { recursive: true, force: true });
      if (errors.length > 0) throw errors[0];
    },
  };
}
