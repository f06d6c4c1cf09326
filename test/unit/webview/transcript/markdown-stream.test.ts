import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { lex } from '../../../../webview/transcript/markdown/lexer.ts';
import { codeLines, MarkdownStream } from '../../../../webview/transcript/markdown/stream.ts';

/** All that the renderer reads of a block. It draws tight and loose lists alike. */
function drawn(pieces) {
  const [token] = pieces;
  const all = (tokens) => tokens.filter(({ type }) => type !== 'space').map((child) => drawn([child]));
  const cells = (row) => row.map((cell) => all(cell.tokens));
  switch (token.type) {
    case 'code':
      return { lang: token.lang, lines: pieces.flatMap(codeLines) };
    case 'table':
      return {
        align: token.align,
        header: cells(token.header),
        rows: pieces.flatMap((p) => p.rows.map(cells)),
      };
    case 'list':
      return {
        start: token.start,
        items: pieces.flatMap((piece) =>
          piece.items.map((item) => [
            item.checked,
            all(item.tokens.filter(({ type }) => type !== 'checkbox')),
          ]),
        ),
      };
    default:
      if (!token.tokens) return { type: token.type, text: token.text?.trimEnd() };
      return {
        type: token.type === 'text' ? 'paragraph' : token.type,
        depth: token.depth,
        href: token.href,
        children: all(token.tokens.filter(({ type }) => type !== 'checkbox')),
      };
  }
}

const whole = (text) => lex(text).flatMap((token) => (token.type === 'space' ? [] : [drawn([token])]));
const shown = (stream, finished = true) => [...stream.settled, ...stream.live(finished)].map(drawn);

function streamed(text, sizes, pieceLength?) {
  const stream = new MarkdownStream(pieceLength);
  for (let at = 0, turn = 0; at < text.length; turn++) {
    stream.push(text.slice(at, (at += sizes[turn % sizes.length])));
    stream.live(false);
  }
  return stream;
}

const line = fc.constantFrom(
  ...[
    [
      '',
      '',
      '',
      'plain words',
      'some **bold** and `code`',
      '*open',
      'shut*',
      '[a](https://a.test)',
      '漢字 😀',
    ],
    ['# Title', '---', '===', '> quote', '> - quoted item', '    indented', '\ttabbed', '<div>', '</div>'],
    ['- item', '- item', '* other', '  - nested', '  more', '1. one', '2. two', '- [x] done', '-'],
    ['```', '```js', '~~~', '````', '  ```', '[ref]: https://a.test', '[ref]'],
    ['| a | b |\n|---|--:|', '| a | b |', '|---|---|', '| 1 | `2` |', 'x | y'],
  ].flat(),
);
const lines = fc.array(fc.tuple(line, fc.constantFrom(1, 1, 1, 2, 5)), { maxLength: 30, size: 'max' });
const document = fc
  .tuple(lines, fc.constantFrom('\n', '\r\n'))
  .map(([runs, ending]) => runs.flatMap(([text, times]) => Array(times).fill(text)).join(ending));

describe('streaming Markdown', () => {
  it('gives the same blocks as a whole parse, however the text is split', async () => {
    const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
    await fc.assert(
      fc.property(document, sizes, fc.integer({ min: 1, max: 4 }), (text, split, pieceLength) => {
        assert.deepEqual(shown(streamed(text, split, pieceLength)), whole(text));
      }),
      { seed: 20270102, numRuns: 400 },
    );
  });

  const many = (row) => Array.from({ length: 1500 }, (_, index) => row(index)).join('');
  for (const [name, text] of Object.entries({
    paragraphs: many((index) => `Paragraph **${index}** of many.\n\n`),
    'one code block': `\`\`\`js\n${many((index) => `const value${index} = ${index};\n`)}`,
    'one table': `| a | b |\n|---|---|\n${many((index) => `| row ${index} | \`cell\` |\n`)}`,
    'one list': many((index) => `${index + 1}. Item number ${index}\n`),
  })) {
    it(`keeps only a short tail unsettled in a long reply of ${name}`, () => {
      const stream = streamed(text, [50]);
      const unsettled = stream.live(false).reduce((sum, block) => sum + block.at(-1).raw.length, 0);
      assert.ok(unsettled < 1000, `${unsettled} characters are unsettled`);
      assert.deepEqual(shown(stream), whole(text));
    });
  }

  it('shows all of a huge paragraph while it streams, and parses it whole at the end', () => {
    const text = `${'word **bold** '.repeat(900)}last`;
    const stream = streamed(text, [100]);
    assert.match(JSON.stringify(shown(stream, false)), /last/);
    assert.deepEqual(shown(stream), whole(text));
  });

  it('closes open markup only while the reply streams', () => {
    const stream = streamed('This is **impor', [4]);
    assert.deepEqual(shown(stream, false), whole('This is **impor**'));
    assert.deepEqual(shown(stream), whole('This is **impor'));
  });

  it('leaves unfinished code as it is', () => {
    assert.deepEqual(shown(streamed('```\na ** b [c', [3]), false), [{ lang: '', lines: ['a ** b [c'] }]);
  });
});

describe('Markdown past the limits', () => {
  const children = (token) => token.tokens ?? token.items ?? [];
  const depthOf = (tokens) => Math.max(0, ...tokens.map((token) => 1 + depthOf(children(token))));
  const stairs = Array.from({ length: 80 }, (_, n) => `${'>'.repeat(80 - n)} the middle`).join('\n');

  for (const [name, markup] of Object.entries({
    quotes: `${'>'.repeat(2000)} the middle`,
    'quotes that step down': stairs,
    lists: `${'- '.repeat(2000)}the middle`,
    'quotes and lists': `${'- > '.repeat(1000)}the middle`,
    emphasis: `${'*'.repeat(4000)}the middle${'*'.repeat(4000)}`,
    'a table of 400 columns': `|the middle${'|a'.repeat(399)}\n${'|-'.repeat(400)}\n${'a\n'.repeat(700)}`,
  })) {
    it(`stays shallow and readable, and leaves its neighbours alone: ${name}`, () => {
      const stream = streamed(`# Before\n\n${markup}\n\n# After`, [500]);
      const tokens = [...stream.settled, ...stream.live(true)].flat();
      assert.ok(depthOf(tokens) < 60);
      assert.ok(tokens.every(({ type }) => type !== 'table'));
      assert.match(JSON.stringify(shown(stream)), /the middle/);
      assert.deepEqual([tokens[0].text, tokens.at(-1).text], ['Before', 'After']);
    });
  }

  it('does not begin with what a real reply holds', () => {
    const [list, quote, table] = lex(
      `${'- '.repeat(10)}a\n\n${'> '.repeat(5)}b\n\n${'|a'.repeat(30)}\n${'|---'.repeat(30)}`,
    ).filter(({ type }) => type !== 'space');
    assert.doesNotMatch(JSON.stringify([list, quote]), /"html"/);
    assert.equal(table.header.length, 30);
  });
});
