import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { scratchFolder } from '../../../scripts/paths.ts';
import { providers } from '../../../src/models/providers.ts';
import { endpointModels } from '../../support/models.ts';
import { openTestSessions } from '../../support/session.ts';
import { folderWorkspace } from '../../support/workspace.ts';
import {
  ask,
  assistant,
  call,
  endpointAt,
  image,
  modelAt,
  modelOf,
  result,
  text,
  user,
  useServers,
} from './requests.ts';

describe('each wire format', () => {
  const serve = useServers();

  for (const api of [
    'openai-chat',
    'openai-responses',
    'anthropic',
    'gemini',
    'azure',
    'bedrock',
    'vertex',
  ]) {
    it(`carries a steered turn that uses a tool (${api})`, async () => {
      const folder = scratchFolder('wire');
      writeFileSync(join(folder, 'note.txt'), 'the word is heron');
      const server = await LLMock.create({ host: '127.0.0.1', port: 0 });
      const path = { azure: '/v1', vertex: '/v1/projects/p/locations/l' }[api] ?? '';
      const resolveModel = endpointModels([endpointAt(server.url + path, api, { reasoning: true })], 'key');
      const test = openTestSessions({
        settings: { model: 'e/m' },
        workspace: folderWorkspace(folder),
        resolveModel,
      });
      const seen = [];
      server.on({ predicate: () => true }, async ({ messages }) => {
        if (seen.push(messages) > 1) return { content: 'HERON' };
        await test.call('prompt', { text: 'Answer in capitals.', intent: 'steer' });
        return {
          reasoning: 'Look first.',
          toolCalls: [{ name: 'read_file', arguments: '{"path":"note.txt"}' }],
        };
      });
      try {
        await test.call('prompt', { text: 'What is the word?', intent: 'send' });
        await test.idle();
        const { entries } = test.session.view();
        assert.deepEqual(
          entries.filter(({ kind }) => kind === 'turn-end').map(({ turn }) => turn.ending),
          [{ outcome: 'completed' }],
        );
        assert.equal(entries.findLast(({ kind }) => kind === 'assistant').text, 'HERON');
        assert.equal(seen.length, 2);
        const [called, answered, steering] = seen[1].slice(-3);
        assert.equal(answered.tool_call_id, called.tool_calls[0].id);
        assert.match(answered.content, /the word is heron/);
        assert.deepEqual([steering.role, steering.content], ['user', 'Answer in capitals.']);
        assert.deepEqual(seen[1].slice(0, seen[0].length), seen[0]);
      } finally {
        await test.dispose();
        await server.stop();
      }
    });
  }

  const signature = 'c2lnbmVk';
  const signed = {
    anthropic: [{ type: 'reasoning', text: 'Private.', signature }, call('c1')],
    gemini: [
      { type: 'reasoning', text: 'Private.' },
      { ...call('c1'), signature },
    ],
    'openai-responses': [
      {
        type: 'reasoning',
        text: 'Private.',
        signature: JSON.stringify({ type: 'reasoning', id: 'rs_1', encrypted_content: signature }),
      },
      call('c1'),
    ],
  };
  const history = (api, author) => [user('go'), assistant(author, ...signed[api]), result('c1', text('x'))];
  const hasSignature = ({ body }) => JSON.stringify(body).includes(signature);

  for (const api of Object.keys(signed)) {
    it(`sends a signature only to the model that made it (${api})`, async () => {
      const { url, requests } = await serve(() => [503]);
      const model = await modelAt(endpointAt(url, api, { reasoning: true }));
      for (const author of ['e/m', 'other/m']) await ask(model, history(api, author), { thinking: 'low' });
      assert.deepEqual(requests.map(hasSignature), [true, false]);
      assert.doesNotMatch(JSON.stringify(requests[1].body), /Private/);
    });

    it(`goes on without a signature that the server no longer takes (${api})`, async () => {
      const { url, requests } = await serve((seen) =>
        hasSignature(seen) ? [400, 'Invalid signature'] : [503],
      );
      const model = await modelAt(endpointAt(url, api, { reasoning: true }));
      const messages = history(api, 'e/m');
      for (let turn = 0; turn < 2; turn++) await ask(model, messages, { thinking: 'low' });
      assert.deepEqual(requests.map(hasSignature), [true, false, false]);
    });
  }

  it('excuses another model’s calls when Gemini asks for their signature', async () => {
    const { url, requests } = await serve(() => [400, 'Function call is missing a thought_signature']);
    const reply = await ask(await modelAt(endpointAt(url, 'gemini')), history('anthropic', 'other/m'));
    assert.deepEqual(
      requests.map(({ body }) => body.contents[1].parts[0].thoughtSignature),
      [undefined, 'skip_thought_signature_validator'],
    );
    assert.equal(reply.error.kind, 'fatal');
  });

  it('keeps images from a model that is set to take none', async () => {
    const { url, requests } = await serve(() => [503]);
    await ask(await modelAt(endpointAt(url, 'anthropic', { images: false })), [
      { role: 'user', content: [image] },
    ]);
    assert.match(requests[0].body.messages[0].content[0].text, /image omitted/);
  });

  it('extends the last request unchanged, for one model of each kind in the catalogue', async () => {
    const { url, requests } = await serve(() => [503]);
    const specs = (await Promise.all(providers.map((provider) => provider.models()))).flat();
    const kinds = new Map(
      specs.map((spec) => [JSON.stringify([spec.provider, spec.api, spec.compat]), spec]),
    );
    // A cache marker moves to the last message, and turns its text into a list of one part.
    const plain = (value) =>
      JSON.parse(JSON.stringify(value), (name, part) => {
        if (name === 'cache_control') return undefined;
        return name === 'content' && typeof part === 'string' ? [text(part)] : part;
      });
    for (const spec of kinds.values()) {
      const model = await modelOf(spec, url);
      const messages = [user('go')];
      await ask(model, messages, { thinking: 'medium' });
      await ask(model, [...messages, assistant('p/m', call('c1')), result('c1', text('x')), user('steer')], {
        thinking: 'medium',
      });
      const [first, second] = requests
        .splice(0)
        .map(({ body }) => plain(body.messages ?? body.input ?? body.contents));
      assert.deepEqual(second.slice(0, first.length), first, `${spec.provider}/${spec.id}`);
      assert.match(JSON.stringify(second), /steer/);
      if (spec.provider === 'mistral')
        assert.deepEqual(
          second.slice(-3).map(({ role }) => role),
          ['tool', 'assistant', 'user'],
        );
    }
  });
});
