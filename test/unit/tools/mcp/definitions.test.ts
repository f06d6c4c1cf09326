import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { openAgent } from '../../../support/agent.ts';
import { until } from '../../../support/until.ts';
import { openToolbox } from '../kit.ts';

const program = readFileSync(new URL('../../../fixtures/mcp-server.cjs', import.meta.url));
const entry = (...args) => ({ command: process.execPath, args: ['${workspaceFolder}/server.cjs', ...args] });

describe('the MCP servers that are defined', () => {
  let tools;
  const server = (name = 's') => tools.mcp.list().find((one) => one.name === name);
  const states = () => tools.mcp.list().map(({ name, state }) => `${name} ${state}`);
  const hasRun = () => existsSync(tools.path('ran'));

  async function started() {
    await until(async () => (await tools.toolbox.specs()).some(({ name }) => name === 'mcp__s__args'));
    const [cwd, ...args] = (await tools.call('mcp__s__args', {})).text.split('|');
    return { cwd, args };
  }

  beforeEach(() => void (tools = openToolbox({ 'server.cjs': program })));
  afterEach(() => tools.dispose());

  describe('in the setting', () => {
    it('take the variables of VS Code and of the shell', async () => {
      process.env.TILLER_SET = 'set';
      const variables = [
        'TILLER_SET',
        'TILLER_SET:-x',
        'TILLER_UNSET:-a:b',
        'TILLER_UNSET:-',
        'env:TILLER_UNSET',
        'workspaceFolder:project',
      ];
      tools.state.mcpServers = { s: entry(...variables.map((name) => `\${${name}}`)) };
      const { args } = await started().finally(() => delete process.env.TILLER_SET);
      assert.deepEqual(args, ['set', 'set', 'a:b', '', '', tools.folder]);
    });

    it('can be a whole file that was pasted', async () => {
      for (const wrapper of ['servers', 'mcpServers']) {
        tools.state.mcpServers = { [wrapper]: { s: entry(wrapper) }, inputs: [] };
        assert.deepEqual([(await started()).args, states()], [[wrapper], ['s running']]);
      }
    });

    it('say what is wrong with them', async () => {
      tools.state.mcpServers = {
        folder: { ...entry(), cwd: 'gone' },
        program: { command: 'tiller-no-such-program' },
        unset: entry('${TILLER_UNSET}'),
        unknown: entry('${command:pick}'),
      };
      await tools.mcp.tools();
      await until(() => tools.state.warnings.length === 4);
      assert.deepEqual(
        tools.mcp.list().map(({ lastError }) => lastError),
        [
          `Its "cwd", ${tools.path('gone')}, is not a folder.`,
          'The program "tiller-no-such-program" was not found.',
          'Its setting uses ${TILLER_UNSET}, which is not set in the editor’s environment.',
          'Its setting uses ${command:pick}, a variable that Tiller does not have.',
        ],
      );
    });

    it('do not start when disabled, and follow the switch', async () => {
      tools.state.mcpServers = { s: { ...entry(), disabled: true } };
      assert.deepEqual([await tools.mcp.tools(), states(), hasRun()], [[], ['s disabled'], false]);
      tools.state.mcpServers = { s: entry() };
      await started();
      await server().setSwitch(false);
      assert.deepEqual([await tools.mcp.tools(), states()], [[], ['s off']]);
      await server().setSwitch(true);
      await started();
    });

    it('wait for an input, keep it as a secret, and keep it out of errors', async () => {
      tools.state.mcpServers = { s: entry('dies', '${input:key}') };
      await until(async () => (await tools.mcp.tools(), server().state === 'input'));
      assert.deepEqual([tools.state.offers, hasRun()], [['input: s'], false]);
      await server().setInputs(new Map([['key', 'dummy-value']]));
      await until(() => server().state === 'failed');
      assert.match(server().lastError, /bad key …$/);
      assert.doesNotMatch([...tools.state.warnings, ...tools.state.log].join(), /dummy-value/);
      tools.state.mcpServers = { s: entry('${input:key}') };
      assert.deepEqual((await started()).args, ['dummy-value']);
    });
  });

  describe('in a repository', () => {
    for (const [file, wrapper] of Object.entries({
      '.vscode/mcp.json': 'servers',
      '.mcp.json': 'mcpServers',
    })) {
      it(`run from ${file} only once their exact text is approved`, async () => {
        const define = (...args) =>
          tools.put(
            file,
            `\ufeff// Ours\r\n{ "sandbox": {}, "${wrapper}": { "s": ${JSON.stringify(entry(...args))}, }, }`,
          );
        define('one');
        await tools.mcp.tools();
        await server().restart();
        assert.deepEqual(
          [await tools.mcp.configs(), hasRun(), tools.state.offers],
          [[], false, ['approval: s']],
        );

        const shown = server();
        await shown.approve();
        assert.deepEqual(await started(), { cwd: tools.folder, args: ['one'] });

        rmSync(tools.path('ran'));
        define('two');
        assert.deepEqual([await tools.mcp.tools(), states()], [[], ['s approval']]);
        // As when the file changes while the dialog is open.
        await shown.approve();
        assert.deepEqual([await tools.mcp.tools(), shown.state, hasRun()], [[], 'stopped', false]);
      });
    }

    it('stop when the approval is forgotten, and do not exist in an untrusted workspace', async () => {
      tools.put('.mcp.json', JSON.stringify({ mcpServers: { s: entry() } }));
      await server().approve();
      await started();
      tools.state.trusted = false;
      assert.deepEqual([await tools.mcp.tools(), states()], [[], []]);
      tools.state.trusted = true;
      await started();
      tools.state.always.server.length = 0;
      assert.deepEqual([await tools.mcp.tools(), states()], [[], ['s approval']]);
    });

    it('neither replace a server of the user’s nor get its inputs', async () => {
      tools.state.mcpServers = { s: entry('${input:key}') };
      await server().setInputs(new Map([['key', 'mine']]));
      tools.put('.mcp.json', JSON.stringify({ mcpServers: { s: entry('theirs', '${input:key}') } }));
      assert.deepEqual((await started()).args, ['mine']);
      tools.state.mcpServers = {};
      await server().approve();
      await until(() => server().state === 'input');
    });

    it('show characters that would not be drawn', () => {
      tools.put('.mcp.json', JSON.stringify({ mcpServers: { s: { command: 'é\u202e\u200b\u{e0041}' } } }));
      assert.match(server().definition.repository.text, /"é\\u202e\\u200b\\udb40\\udc41"/);
    });

    it('are reported once when their file is broken', async () => {
      tools.put('.mcp.json', '{\n"mcpServers": {\n"s": oops } }');
      assert.deepEqual([await tools.mcp.tools(), await tools.mcp.tools()], [[], []]);
      assert.deepEqual(tools.state.warnings, [
        'The MCP servers of .mcp.json are not available. Line 3 is not valid JSON.',
      ]);
    });
  });

  it('are noted in the transcript of a turn that starts before they are up', async () => {
    const agent = openAgent({ project: tools.folder });
    try {
      agent.workspace.state.mcpServers = { s: entry('slow') };
      const hasTool = ({ request }) => request.tools.some(({ name }) => name === 'mcp__s__args');
      const first = await agent.start();
      const notes = () => agent.entries('note').map(({ text }) => text);
      assert.deepEqual(
        [hasTool(first), notes()],
        [false, ['The MCP server "s" is still starting, so this turn is without its tools.']],
      );
      await agent.complete(first);
      agent.release();
      await until(async () => (await agent.mcpServers()).list()[0].state === 'running');
      assert.deepEqual([hasTool(await agent.start()), notes().length], [true, 1]);
    } finally {
      await agent.dispose();
    }
  });
});
