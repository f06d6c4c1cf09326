import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { retryAfterMs } from '../../../src/models/errors.ts';
import { ask, chatReply, endpointAt, modelAt, useServers } from './requests.ts';

const error = (message, more = {}) => ({ error: { message, ...more } });
const geminiQuota = (quotaId) =>
  error('You exceeded your current quota, please check your plan and billing details.', {
    status: 'RESOURCE_EXHAUSTED',
    details: [{ violations: [{ quotaId }] }, { retryDelay: '7s' }],
  });

describe('a request that fails', () => {
  const serve = useServers();

  const cases = [
    [
      'a bad key',
      'openai-chat',
      401,
      error('Incorrect API key provided: secret-key'),
      'fatal',
      'set-api-key',
      /^e did not accept the API key\. The server said: Incorrect API key provided: …$/,
    ],
    ['a bad key', 'anthropic', 401, error('invalid x-api-key'), 'fatal', 'set-api-key', /did not accept/],
    [
      'a bad key',
      'gemini',
      400,
      error('API key not valid. Please pass a valid API key.'),
      'fatal',
      'set-api-key',
      /did not accept/,
    ],
    [
      'a key without the right',
      'anthropic',
      403,
      error('No access for secret-key'),
      'fatal',
      'set-api-key',
      /No access for …/,
    ],
    [
      'an unknown model',
      'openai-responses',
      404,
      error('The model `m` does not exist', { code: 'model_not_found' }),
      'fatal',
      'select-model',
      /^e had no model named "m"\. The server said: The model `m` does not exist$/,
    ],
    [
      'an unknown model',
      'anthropic',
      404,
      error('model: m', { type: 'not_found_error' }),
      'fatal',
      'select-model',
      /no model named/,
    ],
    [
      'an unknown model',
      'gemini',
      404,
      error('models/m is not found for API version v1beta'),
      'fatal',
      'select-model',
      /no model named/,
    ],
    [
      'an unknown model',
      'openai-chat',
      400,
      error('m is not a valid model ID'),
      'fatal',
      'select-model',
      /no model named/,
    ],
    [
      'a wrong path',
      'openai-chat',
      404,
      '<html>Not Found</html>',
      'fatal',
      'open-settings',
      /no model API at http.*\/v1 /,
    ],
    [
      'a wrong path',
      'gemini',
      404,
      'Cannot POST /v1beta/models/m:streamGenerateContent',
      'fatal',
      'open-settings',
      /no model API/,
    ],
    [
      'no tool support',
      'openai-chat',
      400,
      error('m does not support tools'),
      'fatal',
      'select-model',
      /could not call tools/,
    ],
    [
      'no tool support',
      'openai-chat',
      404,
      error('No endpoints found that support tool use.'),
      'fatal',
      'select-model',
      /could not call tools/,
    ],
    [
      'spent credit',
      'openai-responses',
      429,
      error('You exceeded your quota', { code: 'insufficient_quota' }),
      'fatal',
      'select-model',
      /used up/,
    ],
    [
      'spent credit',
      'anthropic',
      400,
      error('Your credit balance is too low'),
      'fatal',
      'select-model',
      /used up/,
    ],
    ['spent credit', 'openai-chat', 402, error('Insufficient Balance'), 'fatal', 'select-model', /used up/],
    [
      'a daily quota',
      'gemini',
      429,
      geminiQuota('GenerateRequestsPerDayPerProject'),
      'fatal',
      'select-model',
      /used up/,
    ],
    [
      'a rate limit',
      'gemini',
      429,
      geminiQuota('GenerateRequestsPerMinutePerProject'),
      'transient',
      undefined,
      /limiting/,
    ],
    [
      'a rate limit',
      'openai-chat',
      429,
      error('Too many tokens this minute'),
      'transient',
      undefined,
      /limiting/,
    ],
    [
      'a data policy',
      'openai-chat',
      404,
      error('No endpoints found matching your data policy'),
      'fatal',
      'select-model',
      /^e could not run this model: .* data policy$/,
    ],
    [
      'a guardrail',
      'openai-chat',
      404,
      error('No endpoints available matching your guardrail'),
      'fatal',
      'select-model',
      /guardrail$/,
    ],
    [
      'any other 404',
      'openai-chat',
      404,
      error('Your project is archived'),
      'fatal',
      undefined,
      /^e refused the request: Your project is archived$/,
    ],
    [
      'too little memory',
      'openai-chat',
      500,
      error('model requires more system memory (9 GiB) than is available (4 GiB)'),
      'fatal',
      'select-model',
      /9 GiB/,
    ],
    ['an overload', 'anthropic', 529, error('Overloaded'), 'transient', undefined, /Overloaded$/],
    ['a gateway’s page', 'openai-chat', 502, '<html>Bad gateway</html>', 'transient', undefined, /HTTP 502$/],
    [
      'an overflow',
      'anthropic',
      400,
      error('prompt is too long: 213462 tokens > 200000 maximum'),
      'context-overflow',
      undefined,
      /213462/,
    ],
    [
      'an overflow',
      'openai-chat',
      400,
      error('Too long.', { code: 'context_length_exceeded' }),
      'context-overflow',
      undefined,
      /too long/,
    ],
    [
      'an overflow',
      'gemini',
      400,
      error('The input token count (2) exceeds the maximum number of tokens allowed (1).'),
      'context-overflow',
      undefined,
      /too long/,
    ],
    [
      'any other refusal',
      'openai-chat',
      400,
      error(`Bad\nfield ${'x'.repeat(50_000)}`.slice(0, 9000)),
      'fatal',
      undefined,
      /^e refused the request: Bad field x{290}…$/,
    ],
  ] as const;
  for (const [what, api, status, body, kind, remedy, message] of cases) {
    it(`names ${what} (${api}, ${status})`, async () => {
      const { url } = await serve(() => [status, body]);
      const reply = await ask(await modelAt(endpointAt(url, api), 'secret-key'));
      assert.deepEqual([reply.error.kind, reply.error.remedy], [kind, remedy]);
      assert.match(reply.error.message, message);
      assert.doesNotMatch(reply.error.message, /secret-key/);
    });
  }

  for (const api of ['openai-chat', 'openai-responses', 'anthropic', 'gemini']) {
    it(`is sent once, and passes on Retry-After (${api})`, async () => {
      const { url, requests } = await serve(() => [429, error('Slow down'), { 'retry-after': '12' }]);
      const reply = await ask(await modelAt(endpointAt(url, api)));
      assert.deepEqual(
        [reply.error.kind, reply.error.retryAfterMs, requests.length],
        ['transient', 12_000, 1],
      );
    });

    it(`is retried when its stream closes with nothing in it (${api})`, async () => {
      const { url } = await serve(() => [200, '', { 'content-type': 'text/event-stream' }]);
      assert.equal((await ask(await modelAt(endpointAt(url, api)))).error.kind, 'transient');
    });
  }

  it('tells a passing error in the stream from a refusal', async () => {
    for (const [api, stream, kind] of [
      [
        'anthropic',
        'event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}',
        'transient',
      ],
      ['openai-chat', 'data: {"error":{"code":502,"message":"Provider disconnected"}}', 'transient'],
      ['openai-chat', 'data: {"choices":[{"delta":{},"finish_reason":"content_filter"}]}', 'fatal'],
      ['gemini', 'data: {"candidates":[{"finishReason":"SAFETY"}]}', 'fatal'],
      [
        'anthropic',
        'event: message_delta\ndata: {"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"No."}}}',
        'fatal',
      ],
    ]) {
      const { url } = await serve(() => [200, `${stream}\n\n`]);
      assert.equal((await ask(await modelAt(endpointAt(url, api)))).error.kind, kind, stream);
    }
  });

  it('waits out a 402 that names a wait', async () => {
    const { url } = await serve(() => [402, error('Insufficient credits in flight'), { 'retry-after': '2' }]);
    assert.equal((await ask(await modelAt(endpointAt(url)))).error.kind, 'transient');
  });

  it('takes a web page in place of a stream for a wrong address', async () => {
    const { url } = await serve(() => [200, '<!doctype html>']);
    assert.equal((await ask(await modelAt(endpointAt(url)))).error.remedy, 'open-settings');
  });

  it('reads an error that comes with status 200', async () => {
    const { url } = await serve(() => [
      200,
      error('Upstream timed out'),
      { 'content-type': 'application/json' },
    ]);
    const { error: found } = await ask(await modelAt(endpointAt(url)));
    assert.deepEqual(found, { kind: 'transient', message: 'e failed to reply: Upstream timed out' });
  });

  it('says at once that a server is down', async () => {
    const { url, server } = await serve(() => [500]);
    await once(server.close(), 'close');
    assert.deepEqual((await ask(await modelAt(endpointAt(url)))).error, {
      kind: 'fatal',
      message: `Nothing answered at ${url}; start the server, or correct its address.`,
      remedy: 'open-settings',
    });
  });

  it('is worth retrying when a server that has replied refuses the connection', async () => {
    const { url, server } = await serve(() => chatReply);
    const model = await modelAt(endpointAt(url));
    await ask(model);
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
    // The first may meet the connection that was kept alive.
    await ask(model);
    const { error: found } = await ask(model);
    assert.deepEqual([found.kind, /ECONNREFUSED/.test(found.message)], ['transient', true]);
  });

  it('is not one that takes longer to connect than the agent lets a socket idle', async () => {
    const { url } = await serve(() => chatReply);
    const usual = http.globalAgent;
    const idled = Promise.withResolvers();
    const lookup = (_host, _options, found) =>
      idled.promise.then(() => found(null, [{ address: '127.0.0.1', family: 4 }]));
    const agent = new http.Agent({ timeout: 1, lookup });
    const connect = agent.createConnection.bind(agent);
    agent.createConnection = (...given) => connect(...given).once('timeout', idled.resolve);
    http.globalAgent = agent;
    try {
      const model = await modelAt(endpointAt(url.replace('127.0.0.1', 'localhost')));
      assert.equal((await ask(model)).stop, 'end');
    } finally {
      http.globalAgent = usual;
    }
  });

  it('names https:// typed for a plain server', async () => {
    const { url } = await serve(() => [500]);
    assert.match(
      (await ask(await modelAt(endpointAt(url.replace('http', 'https'))))).error.message,
      /http:\/\/ against https/,
    );
  });
});

describe('the wait that a server asks for', () => {
  const wait = (headers, text = '') => retryAfterMs({ status: 429, headers, text });

  it('is read from each provider’s way of saying it', () => {
    assert.equal(wait({ 'retry-after-ms': '250', 'retry-after': '1' }), 250);
    assert.equal(wait({}, '{"retryDelay": "1.5s"}'), 1500);
    assert.equal(wait({ 'retry-after': 'soon' }), undefined);
    const at = new Date(Date.now() + 60_000);
    for (const headers of [
      { 'retry-after': at.toUTCString() },
      { 'anthropic-ratelimit-tokens-reset': at.toISOString(), 'anthropic-ratelimit-tokens-remaining': '0' },
      { 'x-ratelimit-reset': `${at.getTime()}` },
      { 'x-ratelimit-reset': `${Math.floor(at.getTime() / 1000)}` },
    ])
      assert.ok(wait(headers) > 50_000 && wait(headers) <= 60_000, JSON.stringify(headers));
  });

  it('is that of the limit that has run out', () => {
    const headers = {
      'x-ratelimit-remaining-requests': '59',
      'x-ratelimit-reset-requests': '20h',
      'x-ratelimit-remaining-tokens': '0',
      'x-ratelimit-reset-tokens': '6m0.5s',
    };
    assert.equal(wait(headers), 360_500);
  });
});
