import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { Cleaner, HeadAndTail } from '../../../../src/checkout/output.ts';

describe('command output', () => {
  it('is cleaned alike wherever its chunks end', async () => {
    const pieces = [
      ['text', 'text'],
      ['\t中\n', '\t中\n'],
      ['a\r\n', 'a\n'],
      ['b\r\r\n', 'b\n'],
      ['50%\r100%', '50%\n100%'],
      ['\x1b[1;31m', ''],
      ['\x1b[38;2;1;2;3m', ''],
      ['\x1b[?25l', ''],
      ['\x1b[2K', ''],
      ['\x1b(B', ''],
      ['\x1b]0;a title\x07', ''],
      ['\x1b]8;;file:///a\x1b\\', ''],
      ['\0\b\x07', ''],
    ];
    const property = fc.property(
      fc.array(fc.constantFrom(...pieces)),
      fc.integer({ min: 1, max: 9 }),
      (chosen, size) => {
        const raw = chosen.map(([piece]) => piece).join('');
        const cleaner = new Cleaner();
        let text = '';
        for (let at = 0; at < raw.length; at += size) text += cleaner.clean(raw.slice(at, at + size));
        assert.equal(text, chosen.map(([, clean]) => clean).join(''));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('is kept whole up to the limit, and never cut into half a character', () => {
    const whole = 'ab'.repeat(15_000);
    assert.equal(new HeadAndTail().add(whole.slice(0, 9000)).add(whole.slice(9000)).toString(), whole);
    assert.ok(
      new HeadAndTail()
        .add(`a${'😀'.repeat(50_000)}a`)
        .toString()
        .isWellFormed(),
    );
  });
});
