import assert from 'node:assert/strict';
import { mock } from 'node:test';
import * as fc from 'fast-check';
import { ChatHistory } from '../../../src/models/chat-history.ts';
import { providers } from '../../../src/models/providers.ts';
import {
  ask,
  assistant,
  call,
  chatReply,
  image,
  modelOf,
  result,
  text,
  user,
  useServers,
} from './requests.ts';

/** What each kind of move adds to a history. */
function movesWith(word, id) {
  const thought = { type: 'reasoning', text: word, signature: 'reasoning_content' };
  const called = assistant('p/m', thought, call(id, { path: word }));
  return {
    call: [called, result(id, text(word))],
    calls: [assistant('p/m', text(word), call(id), call(`${id}b`)), result(id, image), result(`${id}b`)],
    foreignCall: [assistant('other/m', thought, call(`${id}|a/b`)), result(`${id}|a/b`, text(word))],
    picture: [called, result(id, image)],
    pasted: [{ role: 'user', content: [text(word), image] }],
    reply: [assistant('p/m', text(word)), user(word)],
    blank: [assistant('p/m', text(' ')), user(word)],
    steer: [user(word)],
    thought: [assistant('p/m', thought), user(word)],
    retry: [],
    rewind: [],
  };
}

describe('the cache of a chat history', () => {
  const serve = useServers();
  afterEach(() => mock.restoreAll());

  it('sends the very bytes that the library makes of the whole history', async () => {
    let refusal;
    const { url, requests } = await serve(() => {
      const message = refusal;
      refusal = undefined;
      return message ? [400, { error: { message } }] : chatReply;
    });
    const specs = (await Promise.all(providers.map((provider) => provider.models()))).flat();
    const kinds = new Map(
      specs
        .filter(({ api }) => api === 'openai-completions')
        .map((spec) => [JSON.stringify([spec.provider, spec.compat]), spec]),
    );
    const original = ChatHistory.canCache.bind(ChatHistory);
    const canCache = mock.method(ChatHistory, 'canCache');
    const unsent = mock.method(ChatHistory.prototype, 'unsent');
    const move = fc.record({
      kind: fc.constantFrom(...Object.keys(movesWith())),
      word: fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('"messages":[]', '\ud83d')),
      thinking: fc.constantFrom('off', 'high'),
      refused: fc.option(fc.constantFrom('Roles must alternate', 'Invalid image', 'Bad signature'), {
        freq: 2,
      }),
    });
    const moves = fc.array(move, { minLength: 4 });
    const property = fc.asyncProperty(fc.constantFrom(...kinds.values()), moves, async (spec, moves) => {
      const [cached, plain] = [await modelOf(spec, url), await modelOf(spec, url)];
      let history = [user('go')];
      for (const [index, { kind, word, thinking, refused }] of moves.entries()) {
        history =
          kind === 'rewind' ? history.slice(0, 1) : [...history, ...movesWith(word, `c${index}`)[kind]];
        const bodies = async (model) => {
          refusal = refused;
          await ask(model, history, { system: `s${word}`, thinking });
          return requests.splice(0).map(({ raw }) => raw);
        };
        canCache.mock.mockImplementation(() => false);
        const expected = await bodies(plain);
        canCache.mock.mockImplementation(original);
        assert.deepEqual(await bodies(cached), expected);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
    const shortened = unsent.mock.calls.filter(({ arguments: [whole], result }) => result !== whole);
    assert.ok(shortened.length > 50, `the cache was used only ${shortened.length} times`);
  });
});
