import assert from 'node:assert/strict';
import { NameIndex } from '../../../../src/editor/references/file-index.ts';

function indexOf(files) {
  const index = new NameIndex();
  for (const file of files) index.add(file);
  return index;
}

describe('NameIndex', () => {
  it('ranks a name that starts with the query, then one that holds it, then paths, then scattered letters', () => {
    const index = indexOf(['c/a/r/t.js', 'cart/x.js', 'src/my-cart.js', 'src/deep/Cart.js', 'other.js']);
    assert.deepEqual(index.find('cart', 10), [
      'cart/',
      'src/deep/Cart.js',
      'src/my-cart.js',
      'cart/x.js',
      'c/a/r/t.js',
    ]);
  });

  it('lists each folder once, and takes a query with backslashes or a leading dot', () => {
    const index = indexOf(['a/b/1', 'a/b/2', 'a/3']);
    assert.deepEqual(index.find('.\\a\\b', 10), ['a/b/', 'a/b/1', 'a/b/2']);
  });

  it('finds the best few among 100,000 files, wherever they were listed', () => {
    const index = indexOf([
      ...Array.from({ length: 100_000 }, (_, n) => `pkg${n % 500}/file${n}.ts`),
      'file.ts',
    ]);
    assert.deepEqual(index.find('file', 3), ['file.ts', 'pkg0/file0.ts', 'pkg1/file1.ts']);
  });
});
