import assert from 'node:assert/strict';
import { splitInvisible } from '../../../../webview/transcript/invisible.ts';
import { highlight } from '../../../../webview/transcript/markdown/highlighter.ts';
import { linkTarget, pathTarget } from '../../../../webview/transcript/markdown/targets.ts';

describe('links in a reply', () => {
  it('lead to the web or to a file at its line', () => {
    assert.deepEqual(linkTarget('https://a.test/b:1'), { kind: 'web', url: 'https://a.test/b:1' });
    assert.deepEqual(linkTarget('my%20dir/a.ts#L12-L20'), { kind: 'file', path: 'my dir/a.ts', line: 12 });
    assert.deepEqual(linkTarget('C:\\src\\a.ts:3:9'), { kind: 'file', path: 'C:\\src\\a.ts', line: 3 });
    assert.deepEqual(linkTarget('100%.md'), { kind: 'file', path: '100%.md' });
  });

  it('lead nowhere with any other scheme, or to another machine', () => {
    const hrefs = ['command:a.b', 'JavaScript:1', 'javascript%3Aa()', 'data:,a', 'vscode://a', '//a.test/b'];
    for (const href of [...hrefs, '\\\\server\\share', '#top', ''])
      assert.equal(linkTarget(href), undefined, href);
  });

  it('are made of code spans that name a file, and of no other code', () => {
    assert.deepEqual(pathTarget('src/cart.js:7'), { kind: 'file', path: 'src/cart.js', line: 7 });
    assert.deepEqual(pathTarget('résumé.md'), { kind: 'file', path: 'résumé.md' });
    for (const code of [
      'item.price',
      'a/b',
      '1.5/2.5',
      '.ts',
      'node a.js',
      'https://a.test/b.js',
      'localhost:80',
    ])
      assert.equal(pathTarget(code), undefined, code);
  });
});

describe('exact text', () => {
  it('names control, bidi and zero-width characters, and leaves the rest', () => {
    assert.deepEqual(splitInvisible('a\u202Eb\rc\u200Bd\u00A0é\t漢 😀\n'), [
      'a',
      'U+202E',
      'b',
      'U+000D',
      'c',
      'U+200B',
      'd',
      'U+00A0',
      'é\t漢 😀\n',
    ]);
  });
});

describe('highlighting', () => {
  it('carries an open comment through the pieces of a long block', () => {
    const first = highlight('let a; /* one\n', 'js', '');
    const second = highlight('let two\n', 'js', first.open);
    const third = highlight('three */ let b;\n', 'js', second.open);
    assert.deepEqual(second.spans, [{ text: 'let two\n', scope: 'comment' }]);
    assert.deepEqual(
      third.spans.filter(({ scope }) => scope),
      [
        { text: 'three */', scope: 'comment' },
        { text: 'let', scope: 'keyword' },
      ],
    );
    assert.equal(third.open, '');
  });

  it('keeps every character, in a known language or not', () => {
    const code = '<script>if (a < b) c("&amp;")</script>\n';
    for (const language of ['html', 'no-such-language'])
      assert.equal(
        highlight(code, language, '').spans.reduce((all, { text }) => all + text, ''),
        code,
      );
  });
});
