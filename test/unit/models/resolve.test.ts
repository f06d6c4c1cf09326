import assert from 'node:assert/strict';
import { listModels } from '../../../src/models/listing.ts';
import { enlargeContext } from '../../../src/models/local-servers.ts';
import { providers } from '../../../src/models/providers.ts';
import { resolveServedModel } from '../../../src/models/resolve.ts';
import { keyName } from '../../../src/models/sources.ts';
import { endpointModels } from '../../support/models.ts';
import { ask, chatReply, endpointAt, modelAt, useServers } from './requests.ts';

describe('finding a model', () => {
  const serve = useServers();

  it('takes a base URL with or without /v1, a last slash or the whole path', async () => {
    for (const [served, typed] of [
      ['/v1', ['', '/', '/v1', '/v1/', '/v1/chat/completions', '/v1 ']],
      ['', ['', '/v1']],
      ['/openai/v1', ['/openai', '/openai/v1']],
      ['/paas/v4', ['/paas/v4/']],
    ] as const) {
      const { url } = await serve(({ url }) => (url === `${served}/chat/completions` ? chatReply : [404]));
      for (const path of typed)
        assert.equal((await ask(await modelAt(endpointAt(url + path)))).stop, 'end', path);
    }
  });

  it('counts the cost of an endpoint’s model at the price in its settings', async () => {
    const usage = {
      prompt_tokens: 3e6,
      completion_tokens: 1e6,
      prompt_tokens_details: { cached_tokens: 1e6 },
    };
    const chunk = { choices: [{ delta: { content: 'ok' }, finish_reason: 'stop' }], usage };
    const { url } = await serve(() =>
      chatReply.with(1, `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`),
    );
    const costAt = async (price) =>
      (await ask(await modelAt(endpointAt(url, 'openai-chat', { price })))).usage.cost;
    assert.equal(await costAt({ input: 2, output: 10 }), 16);
    assert.equal(await costAt({ input: 2, output: 10, cacheRead: 1 }), 15);
  });

  it('finds the Anthropic and Gemini paths from either form', async () => {
    const { url, requests } = await serve(() => [500]);
    for (const [api, path] of [
      ['anthropic', ''],
      ['anthropic', '/v1/'],
      ['gemini', ''],
      ['gemini', '/v1beta/'],
    ])
      await ask(await modelAt(endpointAt(url + path, api)));
    const gemini = '/v1beta/models/m:streamGenerateContent';
    assert.deepEqual(
      requests.map(({ url }) => url.split('?')[0]),
      ['/v1/messages', '/v1/messages', gemini, gemini],
    );
  });

  it('names what is wrong with an id or an entry, and lets no provider stand in for a faulty endpoint', async () => {
    const resolve = endpointModels(
      [
        null,
        { name: 'openai', api: 'openai-chat', baseUrl: 'localhost:1' },
        { name: 'e', api: 'x', baseUrl: 'http://a' },
      ],
      'key',
    );
    assert.match((await resolve('openai/gpt-5')).error.message, /baseUrl of the endpoint "openai"/);
    assert.match((await resolve('e/m')).error.message, /invalid "api"/);
    assert.match((await resolve('nobody/m')).error.message, /no endpoint or provider named "nobody"/);
    assert.match((await resolve('m')).error.message, /not of the form/);
    assert.match((await resolve('anthropic/none')).error.message, /Anthropic had no model named "none"/);
  });

  it('has models for every provider, each in a format that Tiller loads and at a fixed https address', async () => {
    const formats =
      /^(openai-(completions|responses)|anthropic-messages|google-generative-ai|mistral-conversations)$/;
    for (const provider of providers) {
      const models = await provider.models();
      assert.ok(models.length > 0, provider.name);
      for (const { api, baseUrl } of models)
        assert.ok(formats.test(api) && /^https:[^{]+$/.test(baseUrl), baseUrl);
    }
  });

  it('lists models and their sizes in each format', async () => {
    const { url } = await serve(
      ({ url }) =>
        ({
          '/v1/models': [
            200,
            {
              data: [
                { id: 'a', max_model_len: 9 },
                { id: 'b', meta: { n_ctx: 8 }, context_length: null },
              ],
            },
          ],
          '/v1/models?limit=1000': [200, { data: [{ id: 'c', max_input_tokens: 7 }] }],
          '/v1beta/models?pageSize=1000': [
            200,
            {
              models: [
                { name: 'models/d', inputTokenLimit: 6 },
                { name: 'models/e', supportedGenerationMethods: ['embedContent'] },
              ],
            },
          ],
        })[url],
    );
    const listed = await Promise.all(
      ['openai-chat', 'anthropic', 'gemini'].map((api) => listModels(endpointAt(url, api))),
    );
    assert.deepEqual(
      listed.flatMap(({ models }) => models.map(({ id, contextWindow }) => id + contextWindow)),
      ['a9', 'b8', 'c7', 'd6'],
    );
    assert.equal(
      (await modelAt({ name: 'e', api: 'openai-chat', baseUrl: url }, undefined, 'a')).contextWindow,
      9,
    );
  });

  it('leaves the output limit to the server unless one is set or required', async () => {
    const { url, requests } = await serve(() => [500]);
    for (const api of ['openai-chat', 'openai-responses', 'gemini'])
      await ask(await modelAt(endpointAt(url, api)));
    assert.doesNotMatch(JSON.stringify(requests), /max_?\w*tokens/i);
    await ask(await modelAt(endpointAt(url, 'anthropic', { contextWindow: 4000 })));
    await ask(await modelAt(endpointAt(url, 'openai-chat', { maxTokens: 500, reasoning: true })), undefined, {
      thinking: 'high',
    });
    assert.equal(requests[3].body.max_tokens, 1000);
    assert.deepEqual([requests[4].body.max_tokens, requests[4].body.reasoning_effort], [500, 'high']);
  });

  describe('keys', () => {
    const ambient = {
      OPENAI_API_KEY: 'ambient',
      OPENAI_ORG_ID: 'ambient',
      OPENAI_CUSTOM_HEADERS: 'authorization: ambient',
      ANTHROPIC_API_KEY: 'ambient',
      ANTHROPIC_AUTH_TOKEN: 'ambient',
      ANTHROPIC_CUSTOM_HEADERS: 'x-other: ambient',
      GEMINI_API_KEY: 'ambient',
      GOOGLE_GENAI_USE_VERTEXAI: 'true',
      GOOGLE_CLOUD_PROJECT: 'ambient',
      AZURE_OPENAI_API_KEY: 'ambient',
      AZURE_OPENAI_BASE_URL: 'http://127.0.0.1:9/ambient',
      AZURE_OPENAI_DEPLOYMENT_NAME_MAP: 'm=ambient',
      AWS_BEARER_TOKEN_BEDROCK: 'ambient',
      AWS_ACCESS_KEY_ID: 'ambient',
      AWS_SECRET_ACCESS_KEY: 'ambient',
    };
    const environment = process.env;
    before(() => (process.env = { ...environment, ...ambient }));
    after(() => (process.env = environment));

    for (const [api, header, value, path] of [
      ['openai-chat', 'authorization', 'Bearer k', '/v1/chat/completions'],
      ['openai-responses', 'authorization', 'Bearer k', '/v1/responses'],
      ['anthropic', 'x-api-key', 'k', '/v1/messages?beta=true'],
      ['gemini', 'x-goog-api-key', 'k', '/v1beta/models/m:streamGenerateContent?alt=sse'],
      ['azure', 'api-key', 'k', '/openai/v1/responses?api-version=v1'],
      ['vertex', 'x-goog-api-key', 'k', '/v1/publishers/google/models/m:streamGenerateContent?alt=sse'],
    ]) {
      it(`are sent trimmed, and never taken from the environment (${api})`, async () => {
        const { url, requests } = await serve(() => [500]);
        for (const key of [' k\n', undefined]) await ask(await modelAt(endpointAt(url, api), key));
        assert.deepEqual(
          requests.map(({ headers }) => headers[header]),
          [value, undefined],
        );
        assert.deepEqual([requests[0].url, requests[0].headers['user-agent']], [path, 'Tiller']);
        assert.doesNotMatch(JSON.stringify(requests), /ambient|unused/);
      });
    }

    it('go to Bedrock as a bearer token, which it asks for when there is none', async () => {
      const { url, requests } = await serve(() => [403, { message: 'Authentication failed' }]);
      const replies = [];
      for (const key of ['k', undefined])
        replies.push(await ask(await modelAt(endpointAt(url, 'bedrock'), key)));
      assert.deepEqual(
        [requests[0].url, requests[0].headers.authorization],
        ['/model/m/converse-stream', 'Bearer k'],
      );
      assert.doesNotMatch(JSON.stringify(requests), /ambient/);
      assert.deepEqual(
        replies.map(({ error }) => error.remedy),
        ['set-api-key', 'set-api-key'],
      );
      assert.match(replies[0].error.message, /Authentication failed/);
    });

    it('are asked for when a provider has none', async () => {
      const [{ id }] = await providers[0].models();
      const { error } = await endpointModels([])(`anthropic/${id}`);
      assert.deepEqual(error, {
        kind: 'fatal',
        message: 'Anthropic needed an API key.',
        remedy: 'set-api-key',
      });
    });

    it('follow neither a changed address, a borrowed name nor a redirect', async () => {
      const other = await serve(() => chatReply);
      const first = await serve(() => [307, '', { location: `${other.url}/v1/chat/completions` }]);
      const keys = new Map([
        [keyName(endpointAt(first.url)), 'k'],
        [keyName(providers[0]), 'k'],
      ]);
      const askAt = async (endpoint) =>
        ask(
          (await resolveServedModel(`${endpoint.name}/m`, [endpoint], async (name) => keys.get(name))).model,
        );
      assert.match((await askAt(endpointAt(first.url))).error.message, /HTTP 307/);
      await askAt(endpointAt(other.url));
      await askAt({ ...endpointAt(other.url), name: providers[0].name });
      assert.equal(first.requests[0].headers.authorization, 'Bearer k');
      assert.deepEqual(
        other.requests.map(({ headers }) => headers.authorization),
        [undefined, undefined],
      );
    });

    it('are refused when a header could not carry them', async () => {
      const { error } = await endpointModels([endpointAt('http://a')], 'one\ntwo')('e/m');
      assert.equal(error.remedy, 'set-api-key');
      assert.doesNotMatch(error.message, /one|two/);
    });
  });

  describe('on Ollama', () => {
    async function ollama({ capabilities = ['tools'], parameters, loaded = 4096, trained = 131_072 }) {
      const { url, requests } = await serve(({ url }) => [
        200,
        {
          '/v1/models': { data: [{ id: 'm:8b' }] },
          '/api/show': { capabilities, parameters, model_info: { 'llama.context_length': trained } },
          '/api/ps': { models: [{ name: 'm:8b', context_length: loaded }] },
        }[url] ?? {},
      ]);
      const endpoint = { name: 'e', api: 'openai-chat', baseUrl: `${url}/v1` };
      return { ...(await endpointModels([endpoint])('e/m:8b')), endpoint, requests };
    }

    it('refuses a context that would cut the prompt, and gives the remedy', async () => {
      assert.match((await ollama({})).error.message, /4.096 tokens.*OLLAMA_CONTEXT_LENGTH=32768/);
      assert.match(
        (await ollama({ trained: 8192, parameters: 'num_ctx 32768' })).error.message,
        /only 8.192 tokens/,
      );
    });

    it('refuses a model that can’t call tools', async () => {
      assert.match((await ollama({ capabilities: ['completion'] })).error.message, /can’t call tools/);
    });

    it('uses the context that the model really runs with', async () => {
      assert.equal((await ollama({ loaded: 65_536 })).model.contextWindow, 65_536);
      assert.equal((await ollama({ parameters: 'stop "x"\nnum_ctx   32768' })).model.contextWindow, 32_768);
    });

    it('sends the model’s own temperature, which the OpenAI route would replace with 1', async () => {
      const sampling = async (model, requests) => {
        await ask(model);
        return [requests.at(-1).body.temperature, requests.at(-1).body.top_p];
      };
      const own = await ollama({ parameters: 'num_ctx 32768\ntemperature    0.15\ntop_p 0.95' });
      assert.deepEqual(await sampling(own.model, own.requests), [0.15, 0.95]);
      const sized = await modelAt({ ...endpointAt(own.endpoint.baseUrl), name: 'ollama' });
      assert.deepEqual(await sampling(sized, own.requests), [0.15, 0.95]);
      const other = await modelAt(endpointAt(own.endpoint.baseUrl));
      assert.deepEqual(await sampling(other, own.requests), [undefined, undefined]);
      const plain = await ollama({ loaded: 65_536 });
      assert.deepEqual(await sampling(plain.model, plain.requests), [0.8, 0.9]);
    });

    it('makes a variant with a larger context', async () => {
      const { endpoint, requests } = await ollama({});
      assert.deepEqual(await enlargeContext(endpoint, undefined, 'm:8b'), { id: 'm:8b-32k' });
      assert.deepEqual(requests.at(-1).body, {
        model: 'm:8b-32k',
        from: 'm:8b',
        parameters: { num_ctx: 32_768 },
        stream: false,
      });
    });
  });
});
