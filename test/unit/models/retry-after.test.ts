import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { retryAfterMs } from '../../../src/models/errors.ts';

describe('Retry-After, on seeded random input', () => {
  it('is no wait, or one that ends on a real date', async () => {
    const pieces = ['0', '9', '99999', '.', '-', 'e', ' ', ',', 'ms', 's', 'm', 'h', 'Jan', 'Infinity'];
    const value = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
    const name = fc.constantFrom('retry-after', 'retry-after-ms', 'x-ratelimit-reset-tokens');
    const property = fc.property(name, value, (header, text) => {
      const wait = retryAfterMs({ status: 429, headers: { [header]: text }, text: '' }) ?? 0;
      assert.ok(Number.isInteger(wait) && wait >= 0 && new Date(Date.now() + wait).getTime() > 0);
    });
    await fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  it('adds up the parts of a duration', async () => {
    const property = fc.property(fc.nat(99), fc.nat(59), fc.nat(59), (hours, minutes, seconds) => {
      const headers = { 'x-ratelimit-reset-tokens': `${hours}h${minutes}m${seconds}s` };
      assert.equal(
        retryAfterMs({ status: 429, headers, text: '' }),
        ((hours * 60 + minutes) * 60 + seconds) * 1000,
      );
    });
    await fc.assert(property, { seed: 1 });
  });
});
