import assert from 'node:assert/strict';
import {
  contentOf,
  draftOf,
  emptyDraft,
  isBlank,
  joinDrafts,
  withoutReference,
  withOwnLabel,
} from '../../../../webview/composer/draft.ts';

const file = (label) => ({ label, reference: { kind: 'file' as const, path: `/p/${label}` } });
const image = { kind: 'image' as const, name: 'a.png', mimeType: 'image/png', blob: 'a', size: 1 };
const referred = (text, ...labels) =>
  contentOf({ ...emptyDraft, text, references: labels.map(file) }).references.length;

describe('a draft', () => {
  it('is blank with only white space, but not with an image', () => {
    assert.equal(isBlank({ ...emptyDraft, text: ' \n' }), true);
    assert.equal(isBlank({ ...emptyDraft, attachments: [image] }), false);
  });

  it('sends a reference only while its text mentions it', () => {
    assert.equal(referred('see @a.ts.', 'a.ts'), 1);
    assert.equal(referred('看@a.ts的内容', 'a.ts'), 1);
    assert.equal(referred('see @app/[id] (1).ts', 'app/[id] (1).ts'), 1);
    assert.equal(referred('see @a.tsx and a.ts', 'a.ts'), 0);
    assert.equal(referred('see @src/a.ts', 'src', 'src/'), 0);
    assert.equal(referred('see @a.ts:3-4', 'a.ts'), 0);
  });

  it('loses only that mention when a reference is removed', () => {
    const draft = { ...emptyDraft, text: '@a.ts and @a.tsx', references: [file('a.ts')] };
    assert.equal(withoutReference(draft, file('a.ts')).text, 'and @a.tsx');
  });

  it('puts a long paste back where its marker stands, literally', () => {
    const pastes = [
      { marker: '[1]', text: '$& $1' },
      { marker: '[2]', text: 'deleted' },
    ];
    assert.equal(contentOf({ ...emptyDraft, text: 'a [1] b', pastes }).text, 'a $& $1 b');
  });

  it('made from a sent message reads its files again, keeps its lines, and drops both with their mentions', () => {
    const [whole, lines, prompt, beside] = ['a.ts', 'b.ts:3', '/review', 'c.ts:1'].map((name) => ({
      ...image,
      kind: 'text',
      name,
    }));
    const draft = draftOf({
      text: '/review @a.ts @b.ts:3',
      attachments: [prompt, whole, lines, beside, image],
    });
    assert.deepEqual(contentOf(draft).references, [{ kind: 'file', path: 'a.ts' }]);
    assert.deepEqual(contentOf(draft).attachments, [beside, image, lines]);
    assert.deepEqual(contentOf({ ...draft, text: 'other' }), {
      text: 'other',
      attachments: [beside, image],
      references: [],
    });
  });

  it('names a second selection in the same lines apart from the first', () => {
    const selected = (text, name = 'a.ts:3') => ({ label: name, reference: { kind: 'text', name, text } });
    const draft = { ...emptyDraft, text: '@a.ts:3 ', references: [selected('left')] };
    assert.deepEqual(withOwnLabel(draft, selected('right')), selected('right', 'a.ts:3#2'));
  });

  it('keeps all that it holds when a message is given back', () => {
    const joined = joinDrafts(
      { ...emptyDraft, text: 'typing', attachments: [image] },
      { ...emptyDraft, text: 'see @a.ts', attachments: [image], references: [file('a.ts')] },
    );
    assert.deepEqual(contentOf(joined), {
      text: 'typing\n\nsee @a.ts',
      attachments: [image],
      references: [file('a.ts').reference],
    });
  });
});
