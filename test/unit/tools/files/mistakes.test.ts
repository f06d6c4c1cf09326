import assert from 'node:assert/strict';
import { edit, openToolbox, write } from '../kit.ts';

describe('line numbers in an edit', () => {
  const text = 'one\n\ttwo\n\nfour\n';

  it('are dropped when the old text was copied with them', async () => {
    const kit = openToolbox({ a: text });
    const copied = await kit.read('a');
    await kit.run(edit('a', copied, copied.replace('two', '2\nand a half')));
    await kit.run(edit('a', 'half\n4→\n5→four', 'half\nfour'));
    assert.equal(kit.text('a'), 'one\n\t2\nand a half\nfour\n');
  });

  it('are refused when only the new text has them', async () => {
    const kit = openToolbox({ a: text });
    const copied = await kit.read('a');
    for (const call of [
      edit('a', 'one', '1→uno'),
      edit('a', 'one', '1→one\na\nb\nc'),
      write('a', copied),
      write('b', copied),
    ])
      assert.match((await kit.run(call)).text, /has line numbers such as "1→"/);
    assert.deepEqual(kit.changes(), []);
  });

  it("are not confused with a file's own", async () => {
    const kit = openToolbox({ steps: '1→2\n2→3\n' });
    await kit.runAll(edit('steps', '2→3', '2→4\n4→5'), edit('steps', '1→1→2', '1→1→0'));
    await kit.runAll(write('table', '1\ta\n2\tb\n'), write('notes', 'Order:\n1→2\nDone.\n'));
    assert.deepEqual(['steps', 'table', 'notes'].map(kit.text), [
      '1→0\n2→4\n4→5\n',
      '1\ta\n2\tb\n',
      'Order:\n1→2\nDone.\n',
    ]);
  });
});

describe('a placeholder for real lines', () => {
  const body = Array.from({ length: 200 }, (_, index) => `line(${index});\n`).join('');

  for (const placeholder of [
    '// rest unchanged',
    '  // ... rest of the file remains the same ...',
    '# ... existing code ...',
    '/* Rest of the code */',
    '{/* other components unchanged */}',
    '<!-- remaining content omitted -->',
    'function b() { /* unchanged */ }',
    '// (previous methods stay the same)',
    '[Rest of file unchanged]',
    '... (rest of the config)',
    '-- omitted for brevity',
    '// ...',
    '// 其余代码保持不变',
  ]) {
    it(`is refused: ${placeholder}`, async () => {
      const kit = openToolbox({ a: `first\n${body}` });
      await kit.read('a');
      for (const call of [write('a', `1st\n${placeholder}\n`), edit('a', body, `${placeholder}\n`)])
        assert.match((await kit.run(call)).text, /would replace the real lines [12]-201/);
      assert.deepEqual(kit.changes(), []);
    });
  }

  it('is refused where a shared line parts it from the lines that it stands for', async () => {
    const kit = openToolbox({ a: `a() {\n  one;\n}\n${body}` });
    await kit.read('a');
    assert.match(
      (await kit.run(write('a', 'a() {\n  // rest unchanged\n}\n'))).text,
      /would replace 201 real lines/,
    );
  });

  it('is not seen in real code and comments', async () => {
    for (const line of [
      '...rest,',
      '  ...existing',
      '    ...',
      'unchanged',
      'return unchanged;',
      '// The rest of the file is parsed lazily.',
      '// Returns the input unchanged',
      'const { a, ...rest } = b; // other options',
      'print("Loading...")',
      '# Other functions',
      '## Existing tests',
    ]) {
      const kit = openToolbox({ a: body });
      assert.equal((await kit.run(edit('a', body, `${line}\n`))).status, 'done', line);
    }
  });

  it('may be written where it replaces nothing, and may stay', async () => {
    const kit = openToolbox({ a: 'one\ntwo\nthree\n' });
    await kit.runAll(
      edit('a', 'one\n', '// ... existing code ...\none\n'),
      write('b', '// rest unchanged\n'),
    );
    await kit.read('a');
    await kit.run(write('a', '// ... existing code ...\n1\n'));
    assert.deepEqual(['a', 'b'].map(kit.text), ['// ... existing code ...\n1\n', '// rest unchanged\n']);
  });
});
