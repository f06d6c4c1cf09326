import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { mock } from 'node:test';
import { ask, chatReply, endpointAt, modelAt, user, useServers } from './requests.ts';

const event = (delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;
const refusal = (message) => [400, { error: { message } }];

describe('the limits of a request', () => {
  const serve = useServers();
  afterEach(() => mock.timers.reset());

  const filler = 'x'.repeat(1000);
  for (const [what, next] of [
    ['text', () => event({ content: filler })],
    ['reasoning', () => event({ reasoning_content: filler })],
    ['text that may be a call', (index) => event({ content: index ? filler : '<tool_call>{"name":"' })],
    [
      'arguments',
      (index) => event({ tool_calls: [{ index: 0, function: { arguments: index ? filler : '{"a":"' } }] }),
    ],
    ['calls', (index) => event({ tool_calls: [{ index, id: `c${index}`, function: { name: 'a' } }] })],
    ['line', () => filler],
  ] as const) {
    it(`closes and drops a reply of endless ${what}`, async () => {
      const closed = Promise.withResolvers();
      const { url } = await serve((_seen, response) => {
        response.on('close', closed.resolve);
        let index = 0;
        new Readable({
          read() {
            this.push(next(index++));
          },
        }).pipe(response);
      });
      let shown = 0;
      const onDelta = (_field, text) => (shown += text.length);
      const { error, content } = await ask(await modelAt(endpointAt(url)), undefined, { onDelta });
      await closed.promise;
      assert.deepEqual([error.kind, content], ['fatal', []]);
      assert.match(error.message, /limit of 2.000.000 characters/);
      assert.ok(shown <= 2_000_000);
    });
  }

  for (const [what, answer] of [
    ['before its reply', () => {}],
    ['but for its keep-alives', (response) => response.write(': waiting\n\n')],
  ] as const) {
    it(`asks a server once more that is silent ${what}, and then gives up`, async () => {
      let asked;
      const { url } = await serve((_seen, response) => void asked.resolve(answer(response)));
      const model = await modelAt(endpointAt(url));
      mock.timers.enable({ apis: ['setTimeout'] });
      for (const kind of ['transient', 'fatal']) {
        asked = Promise.withResolvers();
        const reply = ask(model);
        await asked.promise;
        mock.timers.tick(900_000);
        const { error } = await reply;
        assert.deepEqual([error.kind, error.message], [kind, 'e/m sent nothing for 900 seconds.']);
      }
    });
  }

  it('waits as long as an endpoint’s settings say, also in the middle of a reply', async () => {
    const { url } = await serve((_seen, response) => void response.write(event({ content: 'So' })));
    const model = await modelAt({ ...endpointAt(url), silenceSeconds: 3600 });
    mock.timers.enable({ apis: ['setTimeout'] });
    const begun = Promise.withResolvers();
    const reply = ask(model, undefined, { onDelta: begun.resolve });
    await begun.promise;
    mock.timers.tick(3_600_000);
    assert.match((await reply).error.message, /nothing for 3.600 seconds/);
  });

  for (const message of [
    'request (40312 tokens) exceeds the available context size (32768 tokens), try increasing it',
    "This model's maximum context length is 32768 tokens. However, you requested 40312 tokens.",
    'prompt is too long: 40312 tokens > 32768 maximum',
    'The input token count (40312) exceeds the maximum number of tokens allowed (32768).',
    'Trying to keep the first 40312 tokens. However, the model is loaded with context length of only 32768 tokens',
    "The input (40312 tokens) is longer than the model's context length (32768 tokens).",
    'Prompt contains 40312 tokens, too large for model with 32768 maximum context length',
    'Prompt has 40,312 tokens, but the configured context size is 32,768 tokens',
    'prompt token count of 40312 exceeds the limit of 32768',
  ]) {
    it(`learns the size of the context from: ${message}`, async () => {
      const model = await modelAt(endpointAt((await serve(() => refusal(message))).url));
      assert.equal((await ask(model)).error.kind, 'context-overflow');
      assert.equal(model.contextWindow, 32_768);
    });
  }

  it('takes the context to be smaller than a large request whose refusal names no size', async () => {
    const model = await modelAt(endpointAt((await serve(() => refusal('context_length_exceeded'))).url));
    await ask(model);
    assert.equal(model.contextWindow, 100_000);
    await ask(model, [user('x'.repeat(160_000))]);
    assert.ok(model.contextWindow > 30_000 && model.contextWindow < 40_000);
  });

  it('lowers an output limit that alone overflows the context', async () => {
    const { url, requests } = await serve(({ body }) =>
      body.max_tokens > 30_000
        ? refusal(
            'The maximum context length is 32768 tokens (900 in the messages, 32000 in the completion).',
          )
        : chatReply,
    );
    assert.equal(
      (await ask(await modelAt(endpointAt(url, 'openai-chat', { maxTokens: 32_000 })))).stop,
      'end',
    );
    assert.equal(requests[1].body.max_tokens, 8192);
  });
});
