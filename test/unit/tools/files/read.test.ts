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
    for (const name of ['crlf', 'bom', 'utf16']) assert.equal(await kit.read(name), '1→café\n2→two\n');
    assert.match(await kit.read('legacy'), /^1→caf\uFFFD\n2→two\n.*files\.encoding/s);
    kit.state.encoding = 'windows1252';
    assert.equal(await kit.read('legacy'), '1→café\n2→two\n');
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
    assert.equal(await kit.read('a', { offset: 2, limit: 2 }), '2→2\n3→3\n[Lines 2-3. More at offset 4.]');
    assert.equal(await kit.read('a', { offset: 4, limit: null }), '4→4');
    assert.equal(await kit.read('a', { offset: 9 }), '[The file ends at line 4.]');
    assert.equal(await kit.read('empty'), '[The file is empty.]');
  });

  it('sees the unsaved buffer', async () => {
    const kit = openToolbox({ a: 'saved' });
    kit.state.unsaved.set(kit.path('a'), 'typed');
    assert.match(await kit.read('a'), /^1→typed\n\n\[This is the unsaved text/);
  });

  it('gives a bounded result for a binary, a 1 GB log and a minified file', async () => {
    const kit = openToolbox({ binary: '\x7fELF\0\0', log: 'line\n'.repeat(100_000), min: 'x;'.repeat(2e6) });
    truncateSync(kit.path('log'), 2 ** 30);
    assert.match(await kit.read('binary'), /is binary/);
    assert.equal(
      await kit.read('log', { offset: 60_000, limit: 1 }),
      '60000→line\n[Lines 60000-60000. More at offset 60001.]',
    );
    assert.equal((await kit.read('log')).split('\n').length, 2001);
    assert.match(await kit.read('min'), /^1→(x;){20000}\n\[Line 1 is cut/);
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

  describe('of a notebook', () => {
    const plot = Buffer.concat([png, Buffer.alloc(60_000)]);
    const many = (form) => Array.from({ length: 3000 }, (_, index) => form.replace('#', index));
    const outputs = [
      { data: { 'image/png': `${plot.toString('base64')}\n`, 'text/plain': ['<Figure>'] } },
      { data: { 'text/html': many('<td>#</td>\n'), 'application/vnd.plotly.v1+json': { x: many('#') } } },
      { name: 'stdout', text: many('epoch #\n') },
    ];
    const notebook = { cells: [{ outputs, source: ['plot("image/png")'] }, { source: ['last()'] }] };
    const stored = JSON.stringify(notebook, undefined, 1);

    it('leaves out plots and long outputs, and keeps every number true', async () => {
      const kit = openToolbox({ 'a.ipynb': stored.replaceAll('\n', '\r\n') });
      const text = await kit.read('a.ipynb');
      assert.ok(text.length < 3000);
      assert.match(text, /<Figure>.*epoch 0.*epoch 2999.*plot\(.*last\(\)/s);
      for (const [, number, line] of text.matchAll(/^(\d+)→(.*)/gm))
        if (!/\[(An image|Output left)/.test(line)) assert.equal(line, stored.split('\n')[number - 1]);

      const offset = Number([...text.matchAll(/read from offset (\d+)/g)].at(-1)[1]);
      assert.match(await kit.read('a.ipynb', { offset, limit: 2 }), /^\d+→ +"epoch \d+.*\n\d+→ +"epoch/);
      const line = Number(/(\d+)→.*An image/.exec(text)[1]);
      const { images } = await kit.call('read_file', { path: 'a.ipynb', offset: line, limit: 1 });
      assert.deepEqual(kit.blobs.get(images[0].blob), plot);
    });

    it('can be edited, but not replaced with its outputs unseen', async () => {
      const kit = openToolbox({ 'a.ipynb': stored });
      await kit.read('a.ipynb');
      assert.match((await kit.call('write_file', { path: 'a.ipynb', content: '{}' })).text, /only a part/);
      await kit.call('edit_file', { path: 'a.ipynb', oldText: 'last()', newText: 'end()' });
      assert.equal(kit.text('a.ipynb'), stored.replace('last()', 'end()'));
    });

    it('leaves out the plots of one that is all on one line', async () => {
      const kit = openToolbox({
        'a.ipynb': JSON.stringify({ cells: [{ outputs: [outputs[0]], source: 'a()' }] }),
      });
      assert.match(await kit.read('a.ipynb'), /^1→.{0,200}"a\(\)"\}\]\}$/);
    });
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
