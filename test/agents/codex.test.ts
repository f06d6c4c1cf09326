// Started by codex.ts, which gives it the agent's path and a network with only loopback.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { queueScenarios } from '../scenarios/queue.ts';
import { openOutsideAgent } from '../support/scripted-agent-window.ts';
import { serveResponses } from './responses-server.ts';

const features = `apps plugins remote_plugin plugin_sharing tool_suggest api_key_model_discovery
  model_catalog_lookup daemon_auto_start daemon_updates in_app_updates shell_snapshot`.split(/\s+/);

const config = (port) => `model = "scripted"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.exporter = "none"
otel.metrics_exporter = "none"
${features.map((name) => `features.${name} = false`).join('\n')}

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:${port}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`;

describe('the queue, with codex-acp', () => {
  const codex = {};
  let home;
  let server;

  before(async () => {
    assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Run this with: node test/agents/codex.ts');
    home = mkdtempSync(join(tmpdir(), 'tiller-codex-'));
    server = await serveResponses(() => codex.model);
    mkdirSync(join(home, '.codex'));
    writeFileSync(join(home, '.codex/config.toml'), config(server.address().port));
    const env = { HOME: home, CODEX_HOME: join(home, '.codex'), MOCK_KEY: 'dummy', NO_BROWSER: '1' };
    codex.entry = { name: 'codex', command: process.execPath, args: [process.env.CODEX_ACP], env };
  });

  after(() => {
    server?.close();
    if (home) rmSync(home, { recursive: true, force: true });
  });

  queueScenarios((options) => openOutsideAgent(codex, options));

  describe('steering during a command', () => {
    let window;
    const calls = () => window.session.entries(0).flatMap((entry) => entry.call ?? []);
    const outsideSandbox = { sandbox_permissions: 'require_escalated', justification: 'A test.' };

    /** The command runs until the file `release` exists. */
    beforeEach(async () => {
      window = openOutsideAgent(codex, { settings: { mode: 'full' } });
      const cmd = 'sleep 0.3; echo holding; until [ -e release ]; do sleep 0.05; done';
      (await window.start('task')).call('exec_command', { cmd, ...outsideSandbox }).end();
      await window.until(() => calls()[0]?.output?.includes('holding'));
      await window.steer('S');
    });

    afterEach(() => window.dispose());

    it('reaches the model when the command ends, in the same turn', async () => {
      writeFileSync(join(window.project, 'release'), '');
      const step = await window.model.next();
      assert.deepEqual(step.userTexts, ['task', 'S']);
      step.reply('steered');
      await window.idle();
      assert.deepEqual([window.logged(), window.rows(), calls()[0].status], [['task', 'S'], [], 'done']);
    });

    it('is a row after Stop, because Codex drops it', async () => {
      await window.call('stop');
      await window.idle();
      assert.deepEqual([window.logged(), window.rows(), calls()[0].status], [['task'], ['S'], 'interrupted']);
      await window.call('resume');
      assert.deepEqual((await window.model.next()).userTexts, ['task', 'S']);
    });

    it('goes into the turn that Send Now starts, once', async () => {
      await window.queue('A');
      await window.sendNow('A');
      assert.deepEqual((await window.model.next()).userTexts, ['task', 'S', 'A']);
    });
  });
});
