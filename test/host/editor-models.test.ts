import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { resolveEditorModel } from '../../src/editor/models/editor-model.ts';

const { LanguageModelTextPart: Text, LanguageModelToolCallPart: Call, LanguageModelError } = vscode;
const id = 'editor/scripted/tools';
const setModel = (model) => vscode.workspace.getConfiguration('tiller').update('model', model, true);

describe('the editor’s own models', () => {
  let provider, tiller, sessionId;
  before(async () => {
    provider = await vscode.extensions.getExtension('tiller-test.model-provider').activate();
    tiller = await vscode.extensions.getExtension('tiller.tiller').activate();
    await setModel(id);
  });
  beforeEach(async () => ({ sessionId } = await tiller.createSession()));
  after(() => setModel(undefined));

  const prompt = (text, intent) => tiller.prompt({ sessionId, text, intent });

  async function runTurn(text) {
    const { promise, resolve } = Promise.withResolvers();
    const listener = tiller.onDidEndTurn((turn) => turn.sessionId === sessionId && resolve(turn));
    await prompt(text, 'send');
    return promise.finally(() => listener.dispose());
  }

  async function ask(content, { tools = [], ...options } = {}) {
    const { model } = await resolveEditorModel(id);
    const request = { system: 's', tools, thinking: 'off', messages: [{ role: 'user', content }] };
    return model.stream(request, { signal: new AbortController().signal, onDelta() {}, ...options });
  }

  it('carry a steered turn that uses tools', async () => {
    const requests = [];
    provider.respond(async ({ messages, tools, progress }) => {
      if (requests.push({ messages, tools }) > 1) return progress.report(new Text('DONE'));
      await prompt('Answer in capitals.', 'steer');
      progress.report(new Call('c1', 'read_file', { path: 'src/cart.js' }));
      progress.report(new Call('c2', 'read_file', { path: 'package.json' }));
    });
    assert.equal((await runTurn('Read the cart.')).outcome, 'completed');
    assert.equal(requests.length, 2);
    assert.ok(
      requests[0].tools.some(({ name, inputSchema }) => name === 'read_file' && inputSchema.properties.path),
    );
    const [called, results, steering] = requests[1].messages.slice(-3).map(({ content }) => content);
    assert.deepEqual(
      [...called, ...results].map(({ callId }) => callId),
      ['c1', 'c2', 'c1', 'c2'],
    );
    assert.match(results[0].content[0].value, /sum \+= item\.price/);
    assert.match(steering[0].value, /Answer in capitals\./);
  });

  for (const [what, error, message] of [
    [
      'consent is refused',
      () => LanguageModelError.NoPermissions('no'),
      /not allowed to use Scripted with tools/,
    ],
    [
      'Copilot’s quota is spent',
      () => Object.assign(new LanguageModelError('Monthly limit.'), { name: 'ChatQuotaExceeded' }),
      /quota .* Monthly limit\.$/,
    ],
  ] as const) {
    it(`say so plainly, and hold the queue, when ${what}`, async () => {
      provider.respond(async () => {
        await prompt('Next.', 'queue');
        throw error();
      });
      assert.match((await runTurn('Hello.')).failure.message, message);
      const { hold, items } = await tiller.getQueue({ sessionId });
      assert.match(hold.message, message);
      assert.equal(items.at(-1).preview, 'Next.');
    });
  }

  it('have a rate limit waited out and an overflow compacted', async () => {
    for (const [error, kind] of [
      [Object.assign(new Error('Wait.'), { name: 'ChatRateLimited' }), 'transient'],
      [LanguageModelError.Blocked('Too many requests.'), 'transient'],
      [new Error('Message exceeds token limit.'), 'context-overflow'],
    ]) {
      provider.respond(() => Promise.reject(error));
      assert.equal((await ask([{ type: 'text', text: 'hi' }])).error.kind, kind);
    }
  });

  it('estimate usage, and get no image that they can’t take', async () => {
    let sent;
    provider.respond(({ messages, progress }) => {
      sent = messages.at(-1).content;
      progress.report(new Text('12345678'));
    });
    const { usage, notes } = await ask([{ type: 'image', mimeType: 'image/png', base64: 'aW1hZ2U=' }]);
    assert.deepEqual([usage.estimated, usage.output], [true, 2]);
    assert.match(sent[0].value, /image omitted/);
    assert.match(notes[0], /did not take an image/);
  });

  it('are not sent what their own tokenizer finds too long', async () => {
    let requests = 0;
    provider.respond(({ progress }) => progress.report(new Text(`${++requests}`)));
    const fits = await ask([{ type: 'text', text: 'x'.repeat(120_000) }]);
    assert.ok(fits.usage.input > 60_000);
    assert.equal((await ask([{ type: 'text', text: 'x'.repeat(130_000) }])).error.kind, 'context-overflow');
    assert.equal(requests, 1);
  });

  it('get plain schemas, and no more tools than they take', async () => {
    let sent;
    provider.respond(({ tools, progress }) => {
      if (tools.length > 128) throw new Error('Cannot have more than 128 tools per request.');
      sent = tools;
      progress.report(new Text('ok'));
    });
    const parameters = { type: 'object', properties: { a: { type: 'array' } } };
    const tools = Array.from({ length: 130 }, (_, n) => ({
      name: `mcp__s__${n}`,
      description: 'd',
      parameters,
    }));
    const { notes } = await ask([{ type: 'text', text: 'hi' }], { tools });
    assert.match(notes[0], /at most 128 tools.*: mcp__s__128, mcp__s__129$/);
    assert.deepEqual(sent[0].inputSchema.properties.a.items, {});
  });

  it('have reasoning and a call taken out of their text', async () => {
    provider.respond(({ progress }) =>
      progress.report(new Text('<think>Hm.</think><tool_call>{"name":"a","arguments":{"b":1}}</tool_call>')),
    );
    const tools = [{ name: 'a', description: 'd', parameters: { type: 'object' } }];
    assert.deepEqual((await ask([{ type: 'text', text: 'hi' }], { tools })).content, [
      { type: 'reasoning', text: 'Hm.' },
      { type: 'call', id: '', name: 'a', args: { b: 1 } },
    ]);
  });

  it('stop at once and keep the text, even if the provider goes on', async () => {
    provider.respond(({ progress }) => {
      progress.report(new Text('So far'));
      return new Promise(() => {});
    });
    const controller = new AbortController();
    const reply = await ask([{ type: 'text', text: 'hi' }], {
      signal: controller.signal,
      onDelta: () => controller.abort(),
    });
    assert.deepEqual([reply.stop, reply.content], ['aborted', [{ type: 'text', text: 'So far' }]]);
  });

  it('name a model that the editor does not offer', async () => {
    assert.equal((await resolveEditorModel('editor/scripted/gone')).error.remedy, 'select-model');
  });
});
