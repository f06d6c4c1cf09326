import assert from 'node:assert/strict';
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

  it('finds no item in a code block', () => {
    assert.deepEqual(listItems('```diff\n- removed\n```'), []);
  });
});
