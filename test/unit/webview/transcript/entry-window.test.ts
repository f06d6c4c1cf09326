import assert from 'node:assert/strict';
import { EntryWindow } from '../../../../webview/transcript/list/entry-window.ts';

const note = (index) => ({ kind: 'note', text: `${index}`, index, at: 0 });
const reply = (index, text) => ({ kind: 'assistant', text, reasoning: '', streaming: true, index, at: 0 });
const call = (index, kind) => ({ kind: 'call', call: { kind, status: 'done' }, index, at: 0 });
const put = (entry) => ({ op: 'put', entry });
const append = (index, text) => ({ op: 'append', index, field: 'text', text });

function open(count, pageLength = 100) {
  const all = Array.from({ length: count }, (_, index) => note(index));
  const page = (before) => all.slice(Math.max(0, before - pageLength), before);
  const window = new EntryWindow(page(count), async (before) => page(before));
  const rows = () => [...window.layout.value.rows.values()].map((row) => row.slots.map((slot) => slot.index));
  return { window, rows, held: () => window.layout.value.held };
}

describe('the window of entries', () => {
  for (const pageLength of [100, 7]) {
    it(`holds what is in sight, and stays bounded, through 3,000 entries and back in pages of ${pageLength}`, async () => {
      const { window, held } = open(3000, pageLength);
      const places = Array.from({ length: 100 }, (_, step) => step * 30);
      for (const first of [...places.toReversed(), ...places, 0, 1500]) {
        await window.show([first, first + 29]);
        for (let index = first; index < first + 30; index++) assert.ok(held().has(index));
        assert.ok(held().size < 700);
      }
    });
  }

  it('goes on taking deltas, and keeps a selected stretch, while the reader is far back', async () => {
    const { window, rows, held } = open(3000);
    await window.show([1500, 1510]);
    window.keep([1500, 1501]);
    await window.show([0, 10]);
    window.apply([put(reply(3000, '')), append(3000, 'New')]);
    assert.deepEqual(rows().at(-1), [3000]);
    assert.ok(held().has(1500) && held().has(0));
  });

  it('lays the rows out again only when a reply first shows, not for each delta', () => {
    const { window, rows } = open(0);
    window.apply([put(reply(0, '')), append(0, '\n')]);
    assert.deepEqual(rows(), []);
    window.apply([append(0, 'One')]);
    const layout = window.layout.value;
    const [slot] = layout.rows.get(0).slots;
    const stream = slot.markdown('text');
    window.apply([append(0, ' two'), put(reply(0, '\nOne two'))]);
    assert.equal(window.layout.value, layout);
    assert.equal(slot.markdown('text'), stream);
    assert.equal(stream.live(true)[0][0].text, 'One two');
  });

  it('forgets the text of a reply that was discarded for a retry', () => {
    const { window } = open(0);
    window.apply([put(reply(0, 'First try'))]);
    const [slot] = window.layout.value.rows.get(0).slots;
    slot.markdown('text');
    window.apply([put(reply(0, '')), append(0, 'Second')]);
    assert.equal(slot.markdown('text').live(true)[0][0].text, 'Second');
  });

  it('groups reads and searches across steps, and gives a change its own row', () => {
    const { window, rows } = open(0);
    window.apply(
      [call(0, 'read'), reply(1, ''), call(2, 'search'), call(3, 'edit'), call(4, 'read')].map(put),
    );
    assert.deepEqual(rows(), [[0, 2], [3], [4]]);
  });
});
