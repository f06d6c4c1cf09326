import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { root } from '../../../scripts/paths.ts';
import { startRelay } from '../../eval/relay.ts';
import { count } from '../../eval/transcript.ts';
import { startModel } from '../../support/model-server.ts';

describe('npm run eval', function () {
  this.timeout(30_000);
  let model;
  beforeEach(async () => (model = await startModel()));
  afterEach(() => model.close());

  async function run(...options) {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['test/eval/run.ts', 'm', '--base-url', model.baseUrl, '--agent', 'tiller', ...options],
      { cwd: root, env: { PATH: process.env.PATH, TILLER_API_KEY: 'the-key', OTHER: 'a-secret' } },
    );
    const [titles, cells] = stdout.split('\n').map((line) => line.split(/ {2,}/));
    return Object.fromEntries(cells.map((cell, index) => [titles[index] ?? 'note', cell]));
  }

  it('steers during the second reply, counts the calls and keeps secrets from commands', async () => {
    const command = 'node -e "console.log(process.env); process.exit(1)"';
    const moves = [
      (step) => step.call('run_command', { command }).end(),
      (step) => step.call('read_file', { path: 'config.json' }).call('read_file', { path: 'absent' }).end(),
      (step) => step.call('edit_file', { path: 'config.json', oldText: '3000', newText: '9090' }).end(),
      (step) => step.reply('Done.'),
    ];
    model.respond((step) => moves.shift()(step));
    const row = await run('--task', 'change-port');
    assert.deepEqual([row.Solved, row.Requests, row.Calls, row['Bad calls']], ['1/1', '4', '4', '1']);
    const [first, second, third] = model.requests;
    assert.equal(first.headers.authorization, 'Bearer the-key');
    assert.equal(first.body.max_tokens, 512);
    assert.match(second.results[0], /HOME/);
    assert.doesNotMatch(second.results[0], /the-key|a-secret/);
    assert.deepEqual(second.newUserTexts, []);
    assert.match(third.newUserTexts[0], /9090/);
  });

  it('stops at the request limit', async () => {
    model.respond((step) => step.call('read_file', { path: 'range.js' }).end());
    const row = await run('--task', 'sum-range', '--max-requests', '2');
    assert.deepEqual([row.Solved, row.Requests, row.note], ['0/1', '2', 'request limit']);
    assert.equal(model.requests.length, 2);
  });

  it('gives the reason, and no score, when the key is refused', async () => {
    model.respond((step) => step.fail(401));
    await assert.rejects(run(), { code: 1, stderr: /did not accept the API key/ });
  });

  it('relays the requests that are let through, with the key', async () => {
    const verdicts = [true, false];
    const relay = await startRelay(model.baseUrl, { authorization: 'Bearer k' }, async () =>
      verdicts.shift(),
    );
    const body = JSON.stringify({ messages: [{ role: 'user', content: 'Hi' }] });
    const ask = () => fetch(`${relay.baseUrl}/chat/completions`, { method: 'POST', body });
    model.respond((step) => step.reply('Hello'));
    try {
      assert.match(await (await ask()).text(), /Hello/);
      assert.equal((await ask()).status, 400);
    } finally {
      relay.close();
    }
    assert.deepEqual(
      model.requests.map(({ headers }) => headers.authorization),
      ['Bearer k'],
    );
  });
});

describe('the eval’s count of bad calls', () => {
  const reply = (text, cut = false) => ({ type: 'reply', text, calls: [], cut });
  const error = (text) => ({ type: 'result', text, isError: true });

  it('has calls left as text, and no other text', () => {
    const calls = ['<tool_call>{', '<function=read>', '```json\n{"name": "read", "arguments": {}}\n```'];
    assert.equal(count(calls.map((text) => reply(text))).asText, 3);
    assert.equal(count([reply('It has {"name": "cart", "version": 1}.')]).asText, 0);
  });

  it('has a command that could not start, but not one that ran and failed', () => {
    for (const ending of [(code) => `Exit code ${code}.`, (code) => `Command exited with code ${code}`]) {
      assert.equal(count([error(`1 failing\n${ending(1)}`)]).failed, 0);
      assert.equal(count([error(`not found\n${ending(127)}`)]).failed, 1);
    }
  });

  it('counts a cut reply apart', () => {
    const { cut, asText, failed } = count([reply('<tool_call>{', true), error('Not valid JSON.')]);
    assert.deepEqual([cut, asText, failed], [1, 0, 0]);
  });
});
