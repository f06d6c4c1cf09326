import assert from 'node:assert/strict';
import { readFileSync, truncateSync, utimesSync } from 'node:fs';
import * as fc from 'fast-check';
import { scratchFolder } from '../../../../scripts/paths.ts';
import { boundedOutput, Output } from '../../../../src/checkout/output.ts';
import { Blobs } from '../../../../src/log/blobs.ts';
import { shownEnd } from '../../../../src/protocol/turn.ts';

const numbered = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => `line ${from + n}\n`).join('');
const bar = (name) =>
  `${Array.from({ length: 1001 }, (_, n) => `\r${name} [${'#'.repeat(40)}] ${n}`).join('')}\n`;

function printed(raw, size = raw.length, output = new Output()) {
  let live = '';
  for (let at = 0; at < raw.length; at += size) live = shownEnd(live, output.write(raw.slice(at, at + size)));
  return { ...output.end(), live };
}

describe('command output', () => {
  it('is what a terminal would show, wherever its chunks end', async () => {
    const pieces = [
      ['text\n', 'text\n'],
      ['\t中\n', '\t中\n'],
      ['a\r\n', 'a\n'],
      ['b\r\r\n', 'b\n'],
      ['50%\r100%\n', '100%\n'],
      ['working\r\x1b[Kok\n', 'ok\n'],
      ['working\x1b[2K\x1b[1Gok\n', 'ok\n'],
      ['12345\rab\n', 'ab345\n'],
      ['spin |\b/\b-\n', 'spin -\n'],
      ['a 1\nb 1\n\x1b[2Aa 2\nb 2\n', 'a 2\nb 2\n'],
      ['a\nb\nc\x1b[2F\x1b[Jd\n', 'd\n'],
      ['kept\n\x1b[2J\x1b[H', 'kept\n'],
      ['\x1b[1;31m', ''],
      ['\x1b[38;2;1;2;3m', ''],
      ['\x1b[?25l', ''],
      ['\x1b(B', ''],
      ['\x1b]0;a title\x07', ''],
      ['\x1b]8;;file:///a\x1b\\', ''],
      ['\0\b\x07', ''],
    ];
    const property = fc.property(
      fc.array(fc.constantFrom(...pieces), { maxLength: 80, size: 'max' }),
      fc.integer({ min: 1, max: 9 }),
      (chosen, size) => {
        const raw = chosen.map(([piece]) => piece).join('');
        assert.equal(printed(raw, size).text, chosen.map(([, clean]) => clean).join(''));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('keeps the line between two progress bars, while it streams and at the end', () => {
    const raw = `start\n${bar('one')}warning: between\n${bar('two')}`;
    const last = (name) => `${name} [${'#'.repeat(40)}] 1000\n`;
    const shown = `start\n${last('one')}warning: between\n${last('two')}`;
    for (const size of [7, 5000, raw.length])
      assert.deepEqual(printed(raw, size), { text: shown, live: shown });
  });

  it('is kept whole up to the limit, and never cut into half a character or half a word', () => {
    const whole = 'ab'.repeat(15_000);
    assert.equal(printed(whole, 9000).text, whole);
    assert.ok(boundedOutput(`a${'😀'.repeat(50_000)}a`).text.isWellFormed());
    const words = boundedOutput('unbroken_word '.repeat(5000)).text.replace(/\[.*\]/, '');
    assert.deepEqual([...new Set(words.trim().split(/\s+/))], ['unbroken_word']);
  });

  it('leaves a text that no terminal printed as it is', () => {
    assert.equal(boundedOutput('a\rb\r\n').text, 'a\rb\r\n');
  });

  it('names the file and the line where the omitted part begins, also in a later read', () => {
    const blobs = new Blobs(scratchFolder('outputs'));
    const output = new Output(blobs);
    for (const text of [numbered(1, 5000), numbered(5001, 10_000)]) {
      output.write(text);
      const [, before, line, path] = /line (\d+)\n[^\n]*\n\[.* from line (\d+)\..*: (.*)\]/.exec(
        output.takeUnread(),
      );
      assert.equal(Number(line), Number(before) + 1);
      assert.ok(readFileSync(path, 'utf8').endsWith(text));
    }
    assert.equal(blobs.get(output.end().outputBlob).toString(), `\uFEFF${numbered(1, 10_000)}`);
  });

  it('starts a new line for a redraw of what has been read already', () => {
    const output = new Output();
    output.write('10%\r20%');
    assert.equal(output.takeUnread(), '20%');
    output.write('\r30%\r40%');
    assert.equal(output.end().text, '20%\n40%');
  });

  it('still has its two ends, and names no file, when the disk is full', () => {
    const append = () => assert.fail('No space left');
    const { text, outputBlob } = boundedOutput(numbered(1, 9000), { createOutput: () => ({ append }) });
    assert.match(text, /^line 1\n[^]*\[\d+ characters omitted\][^]*line 9000\n$/);
    assert.equal(outputBlob, undefined);
  });

  it('loses its oldest files once a session has 200 MB of them', () => {
    const blobs = new Blobs(scratchFolder('outputs'));
    const attachment = blobs.put('an attachment');
    const files = [1, 2, 3].map((time) => {
      const file = blobs.createOutput();
      truncateSync(file.path, 80e6);
      utimesSync(file.path, time, time);
      return file.id;
    });
    blobs.createOutput();
    assert.deepEqual(
      [attachment, ...files].map((id) => blobs.has(id)),
      [true, false, true, true],
    );
  });
});
