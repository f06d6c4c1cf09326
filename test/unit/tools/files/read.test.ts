import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import * as fc from 'fast-check';
import { standardEncoding } from '../../../../src/tools/files/encoding.ts';
import { Page } from '../../../../src/tools/files/read-file.ts';
import { call, openToolbox } from '../kit.ts';

const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

describe('read_file', () => {
  it('gives the same text however the file was saved', async () => {
    const kit = openToolbox({
      crlf: 'café\r\ntwo\r\n',
      bom: '\uFEFFcafé\ntwo\n',
      utf16: Buffer.from('\uFEFFcafé\r\ntwo\r\n', 'utf16le'),
      legacy: Buffer.from('café\ntwo\n', 'latin1'),
    });
    for (const name of ['crlf', 'bom', 'utf16']) assert.equal(await kit.read(name), 'café\ntwo\n');
    assert.match(await kit.read('legacy'), /^caf\uFFFD\ntwo\n.*files\.encoding/s);
    kit.state.encoding = 'windows1252';
    assert.equal(await kit.read('legacy'), 'café\ntwo\n');
  });

  it("knows the editor's names for encodings", () => {
    const names = ['utf8bom', 'iso885915', 'windows874', 'cp866', 'gb2312', 'euckr', 'cp437'];
    assert.deepEqual(names.map(standardEncoding), [
      'utf-8',
      'iso-8859-15',
      'windows-874',
      'ibm866',
      'gbk',
      'euc-kr',
      undefined,
    ]);
  });

  it('pages by lines and says how to go on', async () => {
    const kit = openToolbox({ a: '1\n2\n3\n4', empty: '' });
    assert.equal(await kit.read('a', { offset: 2, limit: 2 }), '2\n3\n[Lines 2-3. More at offset 4.]');
    assert.equal(await kit.read('a', { offset: 4, limit: null }), '4');
    assert.equal(await kit.read('a', { offset: 9 }), '[The file ends at line 4.]');
    assert.equal(await kit.read('empty'), '[The file is empty.]');
  });

  it('sees the unsaved buffer', async () => {
    const kit = openToolbox({ a: 'saved' });
    kit.state.unsaved.set(kit.path('a'), 'typed');
    assert.match(await kit.read('a'), /^typed\n\n\[This is the unsaved text/);
  });

  it('gives a bounded result for a binary, a 1 GB log and a minified file', async () => {
    const kit = openToolbox({ binary: '\x7fELF\0\0', log: 'line\n'.repeat(100_000), min: 'x;'.repeat(2e6) });
    truncateSync(kit.path('log'), 2 ** 30);
    assert.match(await kit.read('binary'), /is binary/);
    assert.equal(
      await kit.read('log', { offset: 60_000, limit: 1 }),
      'line\n[Lines 60000-60000. More at offset 60001.]',
    );
    assert.equal((await kit.read('log')).split('\n').length, 2001);
    assert.match(await kit.read('min'), /^(x;){20000}\n\[Line 1 is cut/);
  });

  it('shows an image, unless providers would refuse it', async () => {
    const tall = Buffer.from(png);
    tall.writeUInt32BE(9000, 20);
    const kit = openToolbox({ 'a.jpg': png, 'tall.png': tall });
    const { images } = await kit.run(call('read_file', { path: 'a.jpg' }));
    assert.equal(images[0].mimeType, 'image/png');
    assert.deepEqual(kit.blobs.get(images[0].blob), png);
    assert.match(await kit.read('tall.png'), /too large/);
  });

  it('says what to do about a missing file or a folder', async () => {
    const kit = openToolbox({ 'src/a': '' });
    assert.match(await kit.read('b'), /^b does not exist/);
    assert.match(await kit.read('src'), /^src is a folder/);
  });

  it('makes the same page wherever the text is split', async () => {
    const piece = fc.string({ unit: fc.constantFrom('a', '\r', '\n'), minLength: 1 });
    const small = fc.integer({ min: 1, max: 6 });
    await fc.assert(
      fc.property(fc.array(piece), small, small, (pieces, first, count) => {
        const [split, whole] = [new Page(first, count), new Page(first, count)];
        for (const text of pieces) split.add(text);
        whole.add(pieces.join(''));
        assert.equal(String(split), String(whole));
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
