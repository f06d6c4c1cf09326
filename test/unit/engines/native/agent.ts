import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createNativeEngine } from '../../../../src/engines/native/engine.ts';
import { createTools } from '../../../../src/tools/index.ts';
import { ScriptedModel } from '../../../support/scripted-model.ts';
import { openTestSessions } from '../../../support/session.ts';
import { folderWorkspace } from '../../../support/workspace.ts';

export const hold = { command: 'node hold.cjs' };
export const writing = (path) => ({ path, content: `${path}\n` });

/** A session on the real loop, log, engine and tools, in a folder of its own. */
export class Agent {
  folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'tiller-engine-')));
  workspace = folderWorkspace(this.folder);
  events = [];
  #turnsSeen = 0;

  constructor(model, resolveModel) {
    this.model = model;
    cpSync(join(import.meta.dirname, '../../../fixtures/hold.cjs'), join(this.folder, 'hold.cjs'));
    this.write('a.txt', 'alpha\n');
    const { createToolbox } = createTools(this.workspace);
    this.test = openTestSessions({
      settings: { model: this.model.id, mode: 'full' },
      createEngine: async (session) =>
        createNativeEngine(session, { resolveModel, createToolbox, minimumBackOffMs: 1 }),
    });
    this.test.sessions.onChange(
      (_session, change) => change.kind === 'event' && this.events.push(change.event),
    );
  }

  get settings() {
    return this.test.settings;
  }

  call = (name, params) => this.test.call(name, params);
  until = (predicate) => this.test.until(predicate);
  status = () => this.test.session.status();
  items = () => this.test.session.queue().items;
  entries = (kind) => this.test.session.view().entries.filter((entry) => entry.kind === kind);
  calls = () => this.entries('call').map(({ call }) => call);
  statuses = () => this.calls().map(({ status }) => status);
  logged = (type) => this.events.filter((event) => event.type === type);
  has = (name) => existsSync(join(this.folder, name));
  read = (name) => readFileSync(join(this.folder, name), 'utf8');
  write = (name, text) => writeFileSync(join(this.folder, name), text);
  steer = (text) => this.call('prompt', { text, intent: 'steer' });
  queue = (text) => this.call('prompt', { text, intent: 'queue' });
  doing = (kind) => this.until(() => this.status().running?.activity.kind === kind);
  holding = () => this.until(() => this.calls().at(0)?.output?.includes('holding'));
  release = () => this.write('release', '');

  /** Starts a turn and returns its first request. */
  async send(text = 'task') {
    await this.call('prompt', { text, intent: 'send' });
    return this.model.next();
  }

  async card() {
    await this.until(() => this.status().cards.length > 0);
    return this.status().cards[0].id;
  }

  /** How the next turn that this has not yet answered for ends. */
  async ending() {
    const index = this.#turnsSeen++;
    await this.until(() => this.logged('turn/end').length > index);
    return this.logged('turn/end')[index].ending;
  }

  async complete(step, text = 'done') {
    step.reply(text);
    assert.deepEqual(await this.ending(), { outcome: 'completed' });
  }

  async continue() {
    await this.call('continueTurn', { turnId: this.status().continuable });
    return this.model.next();
  }

  async dispose() {
    await this.test.dispose();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export let agent;
export let model;

/** Gives each test of the enclosing suite a new `agent` and `model`. */
export function useAgent() {
  beforeEach(() => {
    model = new ScriptedModel();
    agent = new Agent(model, model.resolve);
  });
  afterEach(async () => {
    await agent.dispose();
    assert.deepEqual(model.faults, []);
  });
}
