import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent, complete, notes, setMode, useOutsideAgent, window } from './kit.ts';

describe('an outside agent’s model', () => {
  useOutsideAgent();
  const offered = () => window.status().agent.options.map(({ category, value }) => `${category} ${value}`);
  const select = (category, currentValue, ...values) => ({
    id: `its ${category}`,
    name: category,
    category,
    type: 'select',
    currentValue,
    options: values.map((value) => ({ value, name: value })),
  });

  it('can be picked before the first message, and is picked again for a new process', async () => {
    const models = ['small', 'large'];
    const set = [];
    agent.behaviour.on['session/new'] = (_params, usual) => ({
      ...usual(),
      configOptions: [select('model', 'small', ...models)],
    });
    agent.behaviour.on['session/set_config_option'] = ({ configId, value }) => {
      set.push(`${configId}: ${value}`);
      const level = configId === 'its model' ? 'low' : value;
      return {
        configOptions: [select('model', 'large', ...models), select('thought_level', level, 'low', 'high')],
      };
    };
    await window.call('startAgent');
    assert.deepEqual(offered(), ['model small']);
    await window.call('setAgentOption', { category: 'model', value: 'large' });
    await window.call('setAgentOption', { category: 'thought_level', value: 'high' });
    await assert.rejects(
      window.call('setAgentOption', { category: 'model', value: 'huge' }),
      /no longer offers/,
    );
    assert.deepEqual(offered(), ['model large', 'thought_level high']);

    await complete(await window.start('/clear', 'task'));
    assert.deepEqual(set.slice(2), ['its model: large', 'its thought_level: high']);
    models.pop();
    await complete(await window.start('/clear', 'again'));
    assert.deepEqual(notes(), ['The agent "scripted" no longer offers "large".']);
  });

  it('can be picked from a list in the protocol’s earlier form', async () => {
    const availableModels = ['small', 'large'].map((modelId) => ({ modelId, name: modelId }));
    let picked;
    agent.behaviour.on['session/new'] = (_params, usual) => ({
      ...usual(),
      models: { currentModelId: 'small', availableModels },
    });
    agent.behaviour.on['session/set_model'] = ({ modelId }) => void (picked = modelId);
    await window.call('setAgentOption', { category: 'model', value: 'large' });
    assert.deepEqual([picked, offered()], ['large', ['model large']]);
  });
});

describe('the MCP servers that an outside agent is given', () => {
  useOutsideAgent();
  let given;
  beforeEach(() => {
    agent.behaviour.on['session/new'] = agent.behaviour.on['session/load'] = ({ mcpServers }, usual) =>
      usual((given = mcpServers));
    agent.behaviour.on.initialize = (_params, usual) => {
      const answer = usual();
      answer.agentCapabilities.mcpCapabilities = { http: true };
      return answer;
    };
  });

  it('are those that may run and that it can reach, and follow the switch', async () => {
    const { state } = window.workspace;
    state.mcpServers = {
      web: { url: 'http://127.0.0.1:1/mcp', headers: { A: '${TILLER_UNSET:-b}' } },
      old: { url: 'http://127.0.0.1:1/sse' },
      disabled: { command: 'a', disabled: true },
      faulty: { command: 1 },
    };
    window.write('.mcp.json', '{"mcpServers": {"unapproved": {"command": "a"}}}');
    await complete(await window.start('first'));
    const headers = [{ name: 'A', value: 'b' }];
    assert.deepEqual(given, [{ type: 'http', name: 'web', url: 'http://127.0.0.1:1/mcp', headers }]);
    assert.deepEqual(notes(), ['The agent "scripted" can’t use the MCP server "old".']);
    assert.deepEqual([state.offers, state.warnings.length], [['approval: unapproved'], 1]);

    state.switchedOff = ['web'];
    assert.deepEqual((await window.start('second')).userTexts, ['first', 'second']);
    assert.deepEqual(given, []);
  });

  it('are none for Codex in Plan and Ask, where it would make some changes unasked', async () => {
    agent.behaviour.name = 'codex-acp';
    window.workspace.state.mcpServers = { web: { url: 'http://127.0.0.1:1/mcp' } };
    for (const [mode, count] of Object.entries({ plan: 0, edit: 1, ask: 0, full: 1 })) {
      await setMode(mode);
      const step = await window.start(mode);
      assert.equal(given.length, count, mode);
      await complete(step);
    }
    assert.deepEqual(notes(), []);
  });

  it('have their keys masked in what the agent says as it dies', async () => {
    const headers = { Authorization: 'Bearer out of cheese' };
    window.workspace.state.mcpServers = { web: { url: 'http://127.0.0.1:1/mcp', headers } };
    await window.start('task');
    agent.peer.crash();
    assert.match((await window.ending()).failure.message, /\(3\): …$/);
    assert.doesNotMatch(window.workspace.state.log.join(), /cheese/);
  });

  it('start in their own folder', async function () {
    if (process.platform === 'win32') this.skip();
    const cwd = join(window.project, 'a "b" $c');
    mkdirSync(cwd);
    const args = ['-p', 'process.cwd()'];
    window.workspace.state.mcpServers = { local: { command: process.execPath, args, cwd, env: { A: 1 } } };
    await window.start('task');
    assert.deepEqual(given[0].env, [{ name: 'A', value: '1' }]);
    assert.equal(execFileSync(given[0].command, given[0].args, { encoding: 'utf8' }).trim(), cwd);
  });
});

describe('opencode', () => {
  useOutsideAgent();

  async function rulesWith(settings) {
    const [{ command, args }] = window.agents;
    const program = join(window.project, 'opencode');
    const script = `#!/bin/sh\n[ "$1" = debug ] && exec echo '${JSON.stringify(settings)}'\nexec '${command}' "$@"`;
    writeFileSync(program, script, { mode: 0o755 });
    window.agents[0] = { name: 'scripted', command: program, args };
    await window.start('task');
    return JSON.parse(agent.peer.env.OPENCODE_PERMISSION ?? 'null');
  }

  before(function () {
    if (process.platform === 'win32') this.skip();
  });

  it('is made to ask about what its own settings have no rule for', async () => {
    const bash = { '*': 'ask', 'git push*': 'deny' };
    assert.deepEqual(await rulesWith({ permission: { bash }, mcp: { 'my db': {} } }), {
      bash,
      edit: 'ask',
      webfetch: 'ask',
      'my_db_*': 'ask',
      task: 'deny',
    });
  });

  it('keeps settings that have a rule for everything', async () => {
    assert.equal(await rulesWith({ permission: { '*': 'deny' } }), null);
  });
});
