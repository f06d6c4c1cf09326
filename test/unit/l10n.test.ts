import assert from 'node:assert/strict';
import manifest from '../../package.json' with { type: 'json' };
import { catalogues, extract, languages, readStrings, sourceStrings } from '../../scripts/l10n.ts';

/** What a translation must carry over as it is: placeholders, link targets and the names of settings. */
const fixedParts = (text) => (text.match(/\{\d+\}|\(command:[^)]*\)|tiller\.[a-z]\w+/g) ?? []).toSorted();

describe('the strings of the source', () => {
  it('are found in either kind of quotes and across lines, and any other argument is reported', () => {
    const source = [
      `t('It\\'s "{0}"', a); set('x'); a.t('y'); t(`,
      `  "That's it",`,
      ');',
      "t(text); t('a' + b);",
      't(`a ${b}`);',
    ];
    assert.deepEqual(extract(source.join('\n')), {
      texts: [`It's "{0}"`, "That's it"],
      unreadable: [4, 4, 5],
    });
  });

  it('are all literals', () => {
    assert.deepEqual(sourceStrings().unreadable, []);
  });
});

describe('the manifest', () => {
  it('uses each of its strings, and no other', () => {
    const used = [...JSON.stringify(manifest).matchAll(/"%([\w.]+)%"/g)].map(([, key]) => key);
    assert.deepEqual(new Set(used), new Set(Object.keys(readStrings('package.nls.json'))));
  });

  it('offers every language', () => {
    const offered = manifest.contributes.configuration.properties['tiller.language'].enum;
    assert.deepEqual(offered, ['auto', 'en', ...languages, 'pseudo']);
  });
});

for (const { file, english, translated, missing, unused } of catalogues(sourceStrings().english)) {
  describe(file, () => {
    it('has no missing or unused string (see npm run l10n)', () => {
      assert.deepEqual({ missing, unused }, { missing: [], unused: [] });
    });

    it('keeps every placeholder and link', () => {
      for (const [key, text] of Object.entries(translated))
        if (key in english) assert.deepEqual(fixedParts(text), fixedParts(english[key]), key);
    });
  });
}
