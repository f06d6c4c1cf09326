import assert from 'node:assert/strict';
import { providers } from '../../../src/models/providers.ts';
import { endpointModels } from '../../support/models.ts';
import {
  ask,
  assistant,
  call,
  chatReply,
  endpointAt,
  image,
  modelAt,
  modelOf,
  result,
  text,
  user,
  useServers,
} from './requests.ts';

const events = (...data) => [200, data.map((one) => `data: ${JSON.stringify(one)}\n\n`).join('')];
const failed = (code) => events({ type: 'response.failed', response: { error: { code, message: 'No.' } } });
const finished = (finishReason) => events({ candidates: [{ finishReason }] });
const refusal = (message, more = {}) => ({ error: { message, ...more } });

describe('the ways of particular providers', () => {
  const serve = useServers();

  it('never asks Gemini 2.5 Pro not to think', async () => {
    const { url, requests } = await serve(() => [503]);
    for (const id of ['gemini-2.5-pro', 'gemini-2.5-flash'])
      await ask(await modelAt(endpointAt(url, 'gemini', { id }), undefined, id));
    const [pro, flash] = requests.map(({ body }) => body.generationConfig.thinkingConfig.thinkingBudget);
    assert.ok(pro >= 128);
    assert.equal(flash, 0);
  });

  it('turns thinking off on the chat API, or down once the server has refused that', async () => {
    const { url, requests } = await serve(({ body }) =>
      body.reasoning_effort === 'none' ? [400, refusal('Invalid reasoning_effort')] : chatReply,
    );
    const model = await modelAt(endpointAt(url, 'openai-chat', { reasoning: true }));
    for (const thinking of ['off', 'off', 'high'])
      assert.equal((await ask(model, undefined, { thinking })).stop, 'end');
    await ask(await modelAt(endpointAt(url)));
    assert.deepEqual(
      requests.map(({ body }) => body.reasoning_effort),
      ['none', 'low', 'low', 'high', undefined],
    );
  });

  it('gives the output limit its newer name where the server asks for that', async () => {
    const { url, requests } = await serve(({ body }) =>
      body.max_tokens ? [400, refusal("Use 'max_completion_tokens' instead.")] : chatReply,
    );
    assert.equal((await ask(await modelAt(endpointAt(url, 'openai-chat', { maxTokens: 500 })))).stop, 'end');
    assert.deepEqual(
      requests.map(({ body }) => body.max_completion_tokens),
      [undefined, 500],
    );
  });

  it('goes without summaries of reasoning for an unverified organisation, and asks that nothing be stored', async () => {
    const { url, requests } = await serve(() => [
      400,
      refusal('Your organization must be verified to generate reasoning summaries.'),
    ]);
    await ask(await modelAt(endpointAt(url, 'openai-responses', { reasoning: true })), undefined, {
      thinking: 'medium',
    });
    assert.deepEqual(
      requests.map(({ body }) => [body.reasoning, body.store]),
      [
        [{ effort: 'medium', summary: 'auto' }, false],
        [{ effort: 'medium' }, false],
      ],
    );
  });

  it('bridges roles that are refused in the stream, and gives up if that does not help', async () => {
    const refused = events(refusal('Conversation roles must alternate user/assistant/user/assistant/...'));
    const { url, requests } = await serve(({ body }) => (body.messages.length === 4 ? chatReply : refused));
    const model = await modelAt(endpointAt(url));
    assert.equal((await ask(model, [user('one'), user('two')])).stop, 'end');
    assert.equal(requests.length, 2);
    assert.equal((await ask(model)).error.kind, 'fatal');
  });

  it('leaves out an image that is refused in the stream', async () => {
    for (const code of ['invalid_image', 'image_too_small']) {
      const { url, requests } = await serve(() => failed(code));
      await ask(await modelAt(endpointAt(url, 'openai-responses')), [{ role: 'user', content: [image] }]);
      assert.deepEqual(
        requests.map(({ body }) => JSON.stringify(body).includes(image.base64)),
        [true, false],
      );
    }
  });

  it('excuses unsigned calls when Gemini’s finish reason asks for a signature', async () => {
    const { url, requests } = await serve(() => finished('MISSING_THOUGHT_SIGNATURE'));
    await ask(await modelAt(endpointAt(url, 'gemini')), [
      user('go'),
      assistant('other/m', call('c1')),
      result('c1', text('x')),
    ]);
    assert.deepEqual(
      requests.map(({ body }) => body.contents[1].parts[0].thoughtSignature),
      [undefined, 'skip_thought_signature_validator'],
    );
  });

  it('tells a policy’s refusal and an overflow from what is worth trying again', async () => {
    for (const [api, answer, kind] of [
      ['openai-responses', failed('bio_policy'), 'fatal'],
      ['openai-responses', failed('misalignment_policy_violation'), 'fatal'],
      ['openai-responses', failed('server_error'), 'transient'],
      ['gemini', finished('SPII'), 'fatal'],
      ['gemini', finished('PUP_LIMITED_DISABLED'), 'fatal'],
      ['gemini', finished('MALFORMED_FUNCTION_CALL'), 'transient'],
      [
        'openai-responses',
        [429, refusal('Request too large for m on tokens per min', { code: 'rate_limit_exceeded' })],
        'context-overflow',
      ],
      ['openai-chat', events(refusal('Context size has been exceeded.')), 'context-overflow'],
      [
        'openai-chat',
        [400, { error: 'The model is loaded with context length of only 32768 tokens' }],
        'context-overflow',
      ],
      ['openai-chat', [400, refusal('Too large', { type: 'exceed_context_size_error' })], 'context-overflow'],
    ]) {
      const { url } = await serve(() => answer);
      assert.equal((await ask(await modelAt(endpointAt(url, api)))).error.kind, kind, JSON.stringify(answer));
    }
  });

  const known = async (name, api) =>
    (await providers.find((provider) => provider.name === name).models()).find(
      (spec) => spec.api === api && spec.maxTokens > 32_000,
    );

  it('asks OpenRouter for no more output than the balance covers', async () => {
    let affords = 5000;
    const { url, requests } = await serve(({ body }) =>
      body.max_completion_tokens > affords
        ? [
            402,
            refusal(
              `This request requires more credits, or fewer max_tokens. You can only afford ${affords}.`,
            ),
          ]
        : chatReply,
    );
    const model = await modelOf(await known('openrouter', 'openai-completions'), url);
    assert.equal((await ask(model)).stop, 'end');
    affords = 200;
    assert.match((await ask(model)).error.message, /used up.*afford 200/);
    assert.deepEqual(
      requests.map(({ body }) => body.max_completion_tokens),
      [32_000, 4500, 32_000],
    );
  });

  for (const [name, api, keyOf] of [
    ['openai', 'openai-responses', ({ body }) => body.store === false && body.prompt_cache_key],
    ['openrouter', 'openai-completions', ({ headers }) => headers['x-session-id']],
    ['opencode', 'openai-completions', ({ headers }) => headers['x-opencode-session']],
    ['opencode', 'anthropic-messages', ({ headers }) => headers['x-opencode-session']],
    ['mistral', 'mistral-conversations', ({ headers }) => headers['x-affinity']],
  ] as const) {
    it(`gives each conversation one cache key (${name}, ${api})`, async () => {
      const { url, requests } = await serve(() => [503]);
      const spec = await known(name, api);
      for (const messages of [[user('a')], [user('a'), user('more')], [user('b')]])
        await ask(await modelOf(spec, url), messages);
      const [first, later, other] = requests.map(keyOf);
      assert.match(first, /^\w{32}$/);
      assert.deepEqual([later === first, other === first], [true, false]);
    });
  }

  it('does not have Anthropic keep the conversation', async () => {
    const { url, requests } = await serve(() => [503]);
    // The library knows Anthropic's own server by this name in the address.
    await ask(await modelOf(await known('anthropic', 'anthropic-messages'), `${url}/api.anthropic.com`));
    assert.doesNotMatch(JSON.stringify(requests), /thread/);
  });

  it('goes without a cache key that a server refuses', async () => {
    const { url, requests } = await serve(() => [400, refusal('Unknown parameter: prompt_cache_key')]);
    await ask(await modelAt(endpointAt(url, 'openai-responses')));
    assert.deepEqual(
      requests.map(({ body }) => 'prompt_cache_key' in body),
      [true, false],
    );
  });

  it('tells the model of a call that the server could not parse', async () => {
    const { url } = await serve(() => [500, refusal('Failed to parse input at pos 12: <tool_call>{')]);
    const { stop, content } = await ask(await modelAt(endpointAt(url)));
    assert.deepEqual([stop, content.length, content[0].args], ['end', 1, {}]);
    assert.match(content[0].argsError, /Failed to parse input/);
  });

  describe('LM Studio', () => {
    async function lmStudio({ id = 'm', loaded = [], load = () => [500] }) {
      const { url } = await serve(({ url }) => {
        if (url === '/v1/models') return [200, { data: [{ id: 'm' }] }];
        if (url === '/v1/chat/completions') return load(loaded);
        if (url !== '/api/v1/models') return [200, { error: 'Unexpected endpoint or method.' }];
        const instances = loaded.map(([id, size]) => ({ id, config: { context_length: size } }));
        return [200, { models: [{ key: 'm', max_context_length: 262_144, loaded_instances: instances }] }];
      });
      return endpointModels([{ name: 'e', api: 'openai-chat', baseUrl: url }])(`e/${id}`);
    }

    it('has the context that the named instance was loaded with', async () => {
      const loaded = [
        ['m', 32_768],
        ['m:2', 65_536],
      ];
      assert.equal((await lmStudio({ loaded })).model.contextWindow, 32_768);
      assert.equal((await lmStudio({ loaded, id: 'm:2' })).model.contextWindow, 65_536);
    });

    it('loads a model to learn its context, and refuses one that is too small', async () => {
      const { error } = await lmStudio({ load: (loaded) => loaded.push(['m', 4096]) && [200, {}] });
      assert.match(error.message, /only 4.096 tokens; load it there with 32.768/);
    });

    it('says why a model did not load', async () => {
      const { error } = await lmStudio({ load: () => [400, refusal('Not enough memory')] });
      assert.match(error.message, /Not enough memory/);
    });
  });
});
