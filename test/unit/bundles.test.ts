import assert from 'node:assert/strict';
import { budgets, bundleSizes } from '../support/bundle-sizes.ts';

describe('the bundles', () => {
  let sizes;
  before(async function () {
    this.timeout(120_000);
    sizes = await bundleSizes();
  });

  const assertFits = (name) =>
    assert.ok(sizes[name] <= budgets[name], `${sizes[name]} bytes is over the budget of ${budgets[name]}`);

  it('load no more than their budget at activation', () => assertFits('activation'));
  it('load no more than their budget before the composer', () => assertFits('composer'));
  it('make a VSIX within its budget', () => assertFits('vsix'));
});
