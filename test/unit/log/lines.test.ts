import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { decodeLine, encodeLine, salvageLine } from '../../../src/log/segments.ts';

describe('a line of the log, on seeded random input', () => {
  const unit = fc.constantFrom(
    'a',
    '"',
    '\\',
    '\n',
    '\r',
    '\0',
    '\u2028',
    '\ud800',
    '😀',
    '{"crc":"00000000",',
    encodeLine({ released: true }),
  );
  const record = fc.string({ unit }).map((text) => ({ at: 1, events: [{ type: 'note', text }] }));
  const stored = (line) => Buffer.from(encodeLine(line)).toString().slice(0, -1);

  it('is one line that reads back the same, whatever its text', async () => {
    const property = fc.property(record, (line) => {
      assert.doesNotMatch(stored(line), /[\r\n]/);
      assert.deepEqual(decodeLine(stored(line)), line);
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('is nothing once it is cut, and does not spoil a line that is joined to it', async () => {
    const property = fc.property(record, record, fc.nat(), (torn, sound, cut) => {
      const rest = stored(torn).slice(0, 1 + (cut % (stored(torn).length - 1)));
      assert.equal(decodeLine(rest) ?? salvageLine(rest), undefined);
      assert.deepEqual(decodeLine(rest + stored(sound)) ?? salvageLine(rest + stored(sound)), sound);
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('is nothing if only a checksum of zeros is left', () => {
    assert.equal(decodeLine('{"crc":"00000000",'), undefined);
  });
});
