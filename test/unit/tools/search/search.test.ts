import assert from 'node:assert/strict';
import { chmodSync, symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { globMatcher } from '../../../../src/tools/search/glob.ts';
import { call, openToolbox } from '../kit.ts';

const project = {
  '.gitignore': 'dist\n',
  '.env': 'needle=secret\n',
  'certs/server.key': 'needle\n',
  '.git/HEAD': 'needle\n',
  'dist/a.ts': 'needle\n',
  'node_modules/x/a.ts': 'needle\n',
  'src/a.ts': 'one\nneedle\nthree\n',
  'src/é b.md': 'Needle\r\nneedle\r\n',
  '../outside/a.ts': 'needle\n',
};

const runner =
  (kit, name) =>
  async (args = {}) =>
    (await kit.run(call(name, args))).text;

describe('a ripgrep that fails', () => {
  async function outcomesWith(script) {
    const kit = openToolbox(project);
    kit.workspace.editor.ripgrep = kit.path('../rg');
    if (script) {
      kit.put('../rg', `#!/bin/sh\n${script}\n`);
      chmodSync(kit.path('../rg'), 0o755);
    }
    return [await kit.call('search', { pattern: 'needle' }), await kit.call('list_files', {})];
  }

  for (const [how, script, cause] of [
    ['is missing', undefined, /ENOENT/],
    ['lacks a library', 'exit 53', /ended with 53/],
    ['is refused by the loader', 'echo GLIBC not found >&2; exit 1', /GLIBC not found/],
    ['crashes halfway', 'echo ./a; kill -ILL $$', /SIGILL/],
    ["can't read the folder", 'echo rg: ./: Permission denied >&2; exit 2', /Permission denied/],
  ]) {
    it(`gives an error, not an empty result, when it ${how}`, async function () {
      if (script && process.platform === 'win32') this.skip();
      for (const { status, text } of await outcomesWith(script)) {
        assert.equal(status, 'failed');
        assert.match(text, cause);
      }
    });
  }

  it('says so when it had to skip some files', async function () {
    if (process.platform === 'win32') this.skip();
    for (const { status, text } of await outcomesWith('echo rg: ./data: Permission denied >&2; exit 2')) {
      assert.equal(status, 'done');
      assert.match(text, /could not be read/);
    }
  });
});

describe('list_files', () => {
  it('leaves out ignored files, whatever the pattern', async () => {
    const list = runner(openToolbox(project), 'list_files');
    const all = '.env\n.gitignore\ncerts/server.key\nsrc/a.ts\nsrc/é b.md';
    assert.deepEqual([await list(), await list({ pattern: '**/*' })], [all, all]);
    assert.equal(await list({ pattern: '*.ts' }), 'src/a.ts');
    assert.equal(await list({ pattern: '*.rs' }), 'No files match.');
  });

  it('lists an ignored folder that is asked for by its path', async () => {
    const list = runner(openToolbox(project), 'list_files');
    assert.equal(await list({ path: 'node_modules/x' }), 'node_modules/x/a.ts');
    assert.equal(await list({ path: 'dist' }), 'dist/a.ts');
  });

  it('names files by their folder in a multi-root workspace', async () => {
    const list = runner(openToolbox({ a: '', '../api/b': '' }, ['web', 'api']), 'list_files');
    assert.deepEqual([await list(), await list({ pattern: 'api/*' })], ['api/b\nweb/a', 'api/b']);
  });

  it('shows the shallowest files of a large project and counts the rest', async () => {
    const many = Object.fromEntries(Array.from({ length: 450 }, (_, n) => [`data/${n}`, '']));
    const text = await runner(openToolbox({ ...many, 'z.md': '' }), 'list_files')();
    assert.match(text, /\nz\.md\n\[There are more.*\ndata\/ \(51 files\)$/);
  });
});

describe('search', () => {
  it('leaves out secrets, ignored files and links that leave the workspace', async () => {
    const kit = openToolbox(project);
    symlinkSync(kit.path('../outside'), kit.path('out'), 'dir');
    symlinkSync(kit.path('.env'), kit.path('notes'));
    const search = runner(kit, 'search');
    assert.equal(await search({ pattern: 'needle' }), 'src/a.ts\n2:needle\n\nsrc/é b.md\n2:needle');
    assert.equal(await search({ pattern: 'needle', glob: '.env' }), 'No matches.');
    assert.equal(await search({ pattern: 'needle', path: '.env' }), '.env\n1:needle=secret');
  });

  it('takes a glob, letter case, context, and patterns that end a line or span two', async () => {
    const search = runner(openToolbox(project), 'search');
    assert.equal(
      await search({ pattern: 'needle$', ignoreCase: true, glob: 'src/*.md' }),
      'src/é b.md\n1:Needle\n2:needle',
    );
    assert.equal(
      await search({ pattern: 'needle', context: 1, glob: '*.{ts,js}' }),
      'src/a.ts\n1-one\n2:needle\n3-three',
    );
    assert.equal(await search({ pattern: 'one\\nneedle' }), 'src/a.ts\n1:one\n2:needle');
  });

  it('takes a pattern that looks like an option, and explains a broken one', async () => {
    const search = runner(openToolbox({ a: '--files f(' }), 'search');
    assert.equal(await search({ pattern: '--files' }), 'a\n1:--files f(');
    assert.equal(await search({ pattern: 'f(', literal: true }), 'a\n1:--files f(');
    assert.match(await search({ pattern: 'f(' }), /unclosed group/);
  });

  it('sees unsaved buffers in place of their files', async () => {
    const kit = openToolbox(project);
    kit.state.unsaved.set(kit.path('src/a.ts'), 'typed needle').set(kit.path('.env'), 'needle');
    assert.equal(
      await runner(kit, 'search')({ pattern: 'needle' }),
      'src/a.ts\n1:typed needle\n\nsrc/é b.md\n2:needle',
    );
  });

  it("finds text in UTF-16 and in the editor's encoding", async () => {
    const kit = openToolbox({ a: Buffer.from('\uFEFFcafé', 'utf16le'), b: Buffer.from('café', 'latin1') });
    kit.state.encoding = 'windows1252';
    assert.equal(await runner(kit, 'search')({ pattern: 'é' }), 'a\n1:café\n\nb\n1:café');
  });

  it('gives a bounded result for many matches and for a minified file', async () => {
    const search = runner(openToolbox({ many: 'x\n'.repeat(1e5), min: 'y;'.repeat(1e6) }), 'search');
    const many = await search({ pattern: 'x' });
    assert.ok(many.length < 21_000 && many.includes('[Stopped early'));
    assert.match(await search({ pattern: 'y' }), /^min\n1:.{300,400}$/);
  });
});

describe('a glob', () => {
  const paths = ['a.ts', 'src/b.ts', 'src/deep/c.tsx', 'app/[id]/d.ts', '.hidden/e1.md'];
  const cases = {
    'src/**/*.{ts,tsx}': ['src/b.ts', 'src/deep/c.tsx'],
    './src/*': ['src/b.ts'],
    'src/': ['src/b.ts', 'src/deep/c.tsx'],
    'src\\deep\\*': ['src/deep/c.tsx'],
    'app/[id]/*': ['app/[id]/d.ts'],
    'e[0-9].m?': ['.hidden/e1.md'],
    '!*.ts': ['src/deep/c.tsx', '.hidden/e1.md'],
  };
  for (const [glob, expected] of Object.entries(cases))
    it(`${glob} matches ${expected.join(' and ')}`, () => {
      assert.deepEqual(
        paths.filter((path) => globMatcher(glob)(path)),
        expected,
      );
    });

  it('matches as the regular expression for it would', async () => {
    const meanings = {
      a: 'a',
      B: 'b',
      '/': '/',
      '?': '[^/]',
      '*.': '[^/]*\\.',
      '/**/': '/(.*/)?',
      '{a,b/}': '(a|b/)',
    };
    const tokens = fc.array(fc.constantFrom(...Object.keys(meanings)), { maxLength: 4 });
    const path = fc.string({ unit: fc.constantFrom(...'ab./'.split('')), maxLength: 4 });
    const property = fc.property(tokens, path, (glob, rest) => {
      const expected = new RegExp(`^x/${glob.map((token) => meanings[token]).join('')}[^/]*$`);
      assert.equal(globMatcher(`x/${glob.join('')}*`)(`x/${rest}`), expected.test(`x/${rest}`));
    });
    await fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  it('can have any number of stars', () => {
    const matches = globMatcher(`${'*?'.repeat(40)}z`);
    assert.deepEqual([matches('a'.repeat(200)), matches(`${'a'.repeat(200)}z`)], [false, true]);
  });

  it('is never invalid', async () => {
    const glob = fc.string({ unit: fc.constantFrom(...'*?{},[]()!-./\\az09é$'.split('')), maxLength: 12 });
    await fc.assert(
      fc.property(glob, (text) => typeof globMatcher(text)('a/z') === 'boolean'),
      { seed: 1, numRuns: 2000 },
    );
  });
});
