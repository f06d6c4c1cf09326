import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { mentionAt } from '../../../../webview/composer/mention.ts';

const atEnd = (text) => mentionAt(text, text.length);

describe('the mention at the caret', () => {
  it('is a command only at the very start, and never a path', () => {
    assert.deepEqual(atEnd('/co'), { sign: '/', query: 'co', from: 0 });
    for (const text of ['/usr/bin', 'a /co', '/compact now']) assert.equal(atEnd(text), undefined);
  });

  it('is a reference after a space, a bracket or Chinese text, but not in an address', () => {
    assert.deepEqual(atEnd('see @src/@x'), { sign: '@', query: 'src/@x', from: 4 });
    assert.deepEqual(atEnd('(@'), { sign: '@', query: '', from: 1 });
    assert.deepEqual(atEnd('看@a'), { sign: '@', query: 'a', from: 1 });
    assert.equal(atEnd('me@example.com'), undefined);
  });

  it('is always the text from its sign to the caret, on seeded random input', async () => {
    const text = fc.string({
      unit: fc.constantFrom('@', '/', ' ', '\n', 'a', '.', '看', '😀', 'x'.repeat(299)),
    });
    const property = fc.property(text, text, (before, after) => {
      const mention = mentionAt(before + after, before.length);
      if (mention) assert.equal(mention.sign + mention.query, before.slice(mention.from));
      assert.doesNotMatch(mention?.query ?? '', /\s/);
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it('ignores what follows the caret', () => {
    assert.deepEqual(mentionAt('@abc def', 2), { sign: '@', query: 'a', from: 0 });
  });
});
