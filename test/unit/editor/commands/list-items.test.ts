import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { listItems } from '../../../../src/editor/commands/list-items.ts';

describe('listItems', () => {
  it('gives each item with what is nested in it, and skips the prose around the lists', () => {
    const text =
      '# Plan\r\n\r\n- One\r\n  - detail\r\n- Two\r\n  goes on\r\n\r\nThen:\r\n\r\n1. Three\r\n2. Three';
    assert.deepEqual(listItems(text), ['One\n- detail', 'Two\ngoes on', 'Three', 'Three']);
  });

  it('leaves out ticked tasks and the boxes of open ones', () => {
    assert.deepEqual(listItems('- [x] Done\n- [ ] Open\n\n- [ ] Loose\n-'), ['Open', 'Loose']);
  });

  it('reads a selection from inside a nested list', () => {
    assert.deepEqual(listItems('      * One\n      * Two\n'), ['One', 'Two']);
  });

  it('gives every item once and in order, on seeded random lists', async () => {
    const word = fc.constantFrom('Fix', '`a`', '*b*', 'c|d', '<T>', '中', 'e:', '[f](g)');
    const item = fc.tuple(
      fc.constantFrom('- ', '* ', '+ ', '1. ', '1) ', '-\t', '- [ ] '),
      fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => `Do ${words.join(' ')}`),
      fc.constantFrom(1, 2),
    );
    const property = fc.property(
      fc.array(item),
      fc.constantFrom('', '  ', '      ', '\t'),
      fc.constantFrom('\n', '\r\n'),
      (items, indent, ending) => {
        const text = items
          .map(([marker, words, gap]) => indent + marker + words + ending.repeat(gap))
          .join('');
        assert.deepEqual(
          listItems(text),
          items.map(([, words]) => words),
        );
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('finds no item in a code block', () => {
    assert.deepEqual(listItems('```diff\n- removed\n```'), []);
  });
});
