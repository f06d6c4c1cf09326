import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { until } from '../../../support/until.ts';
import { isRunning, openToolbox } from '../kit.ts';

const reference = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'));

/** Notes each start, answers like a server, and misbehaves as its tools' names say. */
const smallServer = `
require('node:fs').appendFileSync(__dirname + '/pids', process.pid + '\\n');
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const names = ['crash', 'grow', 'flood', 'env', 'cwd', 'a.b', 'a/b', 'x'.repeat(80), 'answer'];
console.log('Starting up');
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (process.argv[2] === 'silent') return;
  if (method === 'initialize') {
    const serverInfo = { name: 'small', version: '1' };
    send({ id, result: { protocolVersion: params.protocolVersion, serverInfo, capabilities: { tools: { listChanged: true } } } });
  }
  if (method === 'tools/list') send({ id, result: { tools: names.map((name) => ({ name, inputSchema: { type: 'object' } })) } });
  if (method !== 'tools/call') return;
  if (params.name === 'answer') return send({ id, result: params.arguments });
  if (params.name === 'crash') process.exit(1);
  if (params.name === 'grow') names.push('new'), send({ method: 'notifications/tools/list_changed' });
  const texts = { flood: 'x'.repeat(1e6), cwd: process.cwd(), env: [process.env.A, process.env.B].join() };
  send({ id, result: { content: [{ type: 'text', text: texts[params.name] ?? params.name }] } });
});
setTimeout(() => {}, 60_000);
`;

describe('MCP', function () {
  this.timeout(30_000);
  let tools;
  const open = (servers) => {
    tools = openToolbox({ 'small.cjs': smallServer });
    tools.workspace.state.mcpServers = servers;
  };
  const names = async () =>
    (await tools.toolbox.specs()).map(({ name }) => name).filter((name) => name.startsWith('mcp__'));
  const offered = (name) => until(async () => (await names()).includes(name));

  describe('with the reference server over stdio', () => {
    before(async () => {
      open({ ref: { command: process.execPath, args: [reference, 'stdio'] } });
      await offered('mcp__ref__echo');
    });
    after(() => tools.dispose());

    it('offers its tools with their schemas, and calls them', async () => {
      const spec = (await tools.toolbox.specs()).find(({ name }) => name === 'mcp__ref__get-sum');
      assert.deepEqual(spec.parameters.required, ['a', 'b']);
      assert.deepEqual(await tools.call(spec.name, { a: 2, b: 3 }), {
        status: 'done',
        text: 'The sum of 2 and 3 is 5.',
      });
      assert.equal((await tools.call(spec.name, { a: 'two' })).status, 'failed');
    });

    it('offers it the workspace’s folders as roots', async () => {
      await offered('mcp__ref__get-roots-list');
      const { text } = await tools.call('mcp__ref__get-roots-list', {});
      assert.ok(text.includes(pathToFileURL(tools.folder).href), text);
    });

    it('passes on an image', async () => {
      const { images } = await tools.call('mcp__ref__get-tiny-image', {});
      assert.equal(images[0].mimeType, 'image/png');
      assert.equal(tools.blobs.get(images[0].blob).toString('latin1', 1, 4), 'PNG');
    });

    it('asks by the mode, and remembers an always allow for that tool alone', async () => {
      const read = await tools.prepare('mcp__ref__echo', { message: 'hi' });
      const change = await tools.prepare('mcp__ref__toggle-simulated-logging', {});
      const kinds = (call) => ['plan', 'ask', 'edit', 'full'].map((mode) => call.permission(mode).kind);
      assert.deepEqual(kinds(read), ['ask', 'ask', 'ask', 'allow']);
      assert.deepEqual(JSON.parse(read.permission('edit').card.detail), { message: 'hi' });
      await read.permission('edit').remember();
      assert.deepEqual(kinds(read), ['allow', 'allow', 'allow', 'allow']);
      assert.deepEqual(kinds(change), ['forbid', 'ask', 'ask', 'allow']);
      await change.permission('edit').remember();
      assert.deepEqual(kinds(change), ['forbid', 'ask', 'allow', 'allow']);
    });

    it('ends a slow call on Stop or a timeout, and goes on working', async () => {
      const slow = ['mcp__ref__trigger-long-running-operation', { duration: 60, steps: 1 }];
      assert.equal((await tools.call(...slow, { signal: AbortSignal.timeout(50) })).status, 'interrupted');
      tools.workspace.state.commandTimeoutSeconds = 0.05;
      assert.match((await tools.call(...slow)).text, /did not answer.*timed out/);
      tools.workspace.state.commandTimeoutSeconds = 600;
      assert.equal((await tools.call('mcp__ref__echo', { message: 'hi' })).text, 'Echo: hi');
    });
  });

  describe('over HTTP', () => {
    let child;
    afterEach(async () => {
      await tools.dispose();
      child?.kill();
    });

    async function startReference(transport) {
      // Left alone, it would listen on every interface.
      const script = `
        const { Server } = require('node:http');
        const { listen } = Server.prototype;
        Server.prototype.listen = function () {
          return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port));
        };
        import(${JSON.stringify(import.meta.resolve(`@modelcontextprotocol/server-everything/dist/transports/${transport}.js`))});`;
      child = spawn(process.execPath, ['-e', script], {
        env: {},
        stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      });
      const [port] = await once(child, 'message');
      return `http://127.0.0.1:${port}`;
    }

    for (const [type, transport, path] of [
      ['http', 'streamableHttp', '/mcp'],
      ['streamable-http', 'streamableHttp', '/mcp'],
      ['sse', 'sse', '/sse'],
      [undefined, 'sse', '/sse'],
      [undefined, 'sse', '/SSE'],
    ]) {
      it(`calls the reference server as ${type ?? `${path} with no type`}, and drops it when it has gone`, async () => {
        open({ ref: { type, url: (await startReference(transport)) + path } });
        await offered('mcp__ref__echo');
        assert.equal((await tools.call('mcp__ref__echo', { message: 'hi' })).text, 'Echo: hi');
        child.kill();
        await once(child, 'exit');
        assert.equal((await tools.call('mcp__ref__echo', { message: 'hi' })).status, 'failed');
        tools.workspace.state.mcpServers = {};
        assert.match(tools.workspace.state.warnings.join(), /"ref" is not available/);
      });
    }

    it('sends the headers, and reports a refusal without them', async () => {
      const server = createServer((_request, response) => response.writeHead(401).end()).listen(
        0,
        '127.0.0.1',
      );
      await once(server, 'listening');
      const url = `http://127.0.0.1:${server.address().port}`;
      open({
        locked: { url, headers: { Authorization: 'Bearer dummy\n' } },
        bad: { url, headers: { A: 'dummy\nb' } },
      });
      const [[request]] = await Promise.all([once(server, 'request'), names()]);
      const { warnings } = tools.workspace.state;
      await until(() => warnings.length === 2);
      server.close().closeAllConnections();
      assert.equal(request.headers.authorization, 'Bearer dummy');
      assert.match(warnings.join(), /^(?=.*headers\.A)(?=.*401)/);
      assert.doesNotMatch(warnings.join(), /dummy/);
    });
  });

  describe('with a server that misbehaves', () => {
    const small = { command: process.execPath, args: ['${workspaceFolder}/small.cjs'] };
    const pids = () => readFileSync(join(tools.folder, 'pids'), 'utf8').trim().split('\n');
    afterEach(() => tools.dispose());

    it('goes on without servers that are silent, missing or wrongly set, and warns once for each', async () => {
      open({
        small,
        silent: { ...small, cwd: '.', args: ['small.cjs', 'silent'] },
        missing: { command: './no-such-server' },
        wrong: { command: 'a', args: 'b' },
        unknown: { command: '${config:key}' },
        empty: null,
      });
      await offered('mcp__small__crash');
      assert.ok((await names()).every((name) => name.startsWith('mcp__small__')));
      const warnings = tools.workspace.state.warnings.toSorted();
      assert.equal(warnings.length, 4);
      assert.match(
        warnings.join('\n'),
        /"empty".*"command".*\n.*"missing".*not found.*\n.*"unknown".*\$\{config:key\}.*\n.*"wrong".*"args"/,
      );
      await until(() => pids().length === 2);
      const started = pids();
      await tools.dispose();
      await until(() => !started.some(isRunning));
    });

    it('fails the call that it dies in, and starts it again', async () => {
      open({ small });
      await offered('mcp__small__crash');
      assert.match(
        (await tools.call('mcp__small__crash', {})).text,
        /did not answer[^]*may have had effects/,
      );
      await offered('mcp__small__flood');
      const { text, shown } = await tools.call('mcp__small__flood', {});
      assert.ok(text.length < 31_000 && text.includes(tools.blobs.path(shown.outputBlob)));
      assert.equal(pids().length, 2);
    });

    it('keeps a structured result beside the text, unless the text says the same', async () => {
      open({ small });
      await offered('mcp__small__answer');
      const shown = async (structuredContent, ...texts) => {
        const content = texts.map((text) => ({ type: 'text', text }));
        return (await tools.call('mcp__small__answer', { content, structuredContent })).text;
      };
      assert.equal(await shown({ ids: [1, 2] }, 'Found 2.'), 'Found 2.\n{"ids":[1,2]}');
      assert.equal(await shown({ ids: [1, 2] }), '{"ids":[1,2]}');
      assert.equal(await shown({ a: 1, b: 2 }, 'Found:', '{ "b": 2, "a": 1 }'), 'Found:\n{ "b": 2, "a": 1 }');
      assert.equal(await shown({ a: 1, b: 2 }, '{"a":1}'), '{"a":1}\n{"a":1,"b":2}');
      assert.equal(await shown({ result: 'a file' }, 'a file'), 'a file');
    });

    it('takes up a new tool only when the next turn asks', async () => {
      open({ small });
      await offered('mcp__small__grow');
      await tools.call('mcp__small__grow', {});
      await tools.call('mcp__small__env', {});
      assert.match((await tools.call('mcp__small__new', {})).text, /no tool named/);
      await offered('mcp__small__new');
      assert.equal((await tools.call('mcp__small__new', {})).text, 'new');
    });

    it('gives every tool a name of its own that providers take', async () => {
      open({ 'my server': small });
      await until(async () => (await names()).length > 0);
      const all = await names();
      assert.equal(new Set(all.filter((name) => /^[\w-]{1,64}$/.test(name))).size, 9);
      assert.equal((await tools.call(all[6], {})).text, 'a/b');
    });

    it('follows the setting, with its variables, and ends a server that was edited', async () => {
      open({ small });
      await offered('mcp__small__env');
      tools.put('vars', '\ufeffA=file\r\nB=file\r\n');
      tools.workspace.state.mcpServers = {
        small: { ...small, envFile: 'vars', env: { B: '${workspaceFolderBasename}' } },
      };
      await offered('mcp__small__env');
      assert.equal((await tools.call('mcp__small__env', {})).text, 'file,project');
      await until(() => !isRunning(pids()[0]));
    });

    it('starts a server outside the workspace, whose files could stand in for it', async () => {
      open({ small });
      await offered('mcp__small__cwd');
      assert.equal((await tools.call('mcp__small__cwd', {})).text, realpathSync(homedir()));
    });

    it('starts nothing in an untrusted workspace', async () => {
      open({ small });
      tools.workspace.state.trusted = false;
      assert.deepEqual(await names(), []);
      assert.equal(existsSync(join(tools.folder, 'pids')), false);
      tools.workspace.state.trusted = true;
      await offered('mcp__small__env');
      assert.equal(pids().length, 1);
    });
  });
});
