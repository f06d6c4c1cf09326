import assert from 'node:assert/strict';
import { LoadedEntries } from '../../../../webview/transcript/list/loaded-entries.ts';

const note = (index) => ({ kind: 'note', text: `${index}`, index, at: 0 });
const reply = (index, text) => ({ kind: 'assistant', text, reasoning: '', streaming: true, index, at: 0 });
const call = (index, kind) => ({ kind: 'call', call: { kind, status: 'done' }, index, at: 0 });
const put = (entry) => ({ op: 'put', entry });
const append = (index, text) => ({ op: 'append', index, field: 'text', text });

function open(count, pageLength = 100) {
  const all = Array.from({ length: count }, (_, index) => note(index));
  const page = (before) => all.slice(Math.max(0, before - pageLength), before);
  const entries = new LoadedEntries(page(count), async (before) => page(before));
  const rows = () =>
    [...entries.layout.value.rows.values()].map((row) => row.slots.map((slot) => slot.index));
  return { entries, rows, held: () => entries.layout.value.held };
}

describe('the loaded entries', () => {
  for (const pageLength of [100, 7]) {
    it(`holds what is in sight, and stays bounded, through 3,000 entries and back in pages of ${pageLength}`, async () => {
      const { entries, held } = open(3000, pageLength);
      const places = Array.from({ length: 100 }, (_, step) => step * 30);
      for (const first of [...places.toReversed(), ...places, 0, 1500]) {
        await entries.show([first, first + 29]);
        for (let index = first; index < first + 30; index++) assert.ok(held().has(index));
        assert.ok(held().size < 700);
      }
    });
  }

  it('goes on taking deltas, and keeps a selected range, while the reader is far back', async () => {
    const { entries, rows, held } = open(3000);
    await entries.show([1500, 1510]);
    entries.keep([1500, 1501]);
    await entries.show([0, 10]);
    entries.apply([put(reply(3000, '')), append(3000, 'New')]);
    assert.deepEqual(rows().at(-1), [3000]);
    assert.ok(held().has(1500) && held().has(0));
  });

  it('lays the rows out again only when a reply first shows, not for each delta', () => {
    const { entries, rows } = open(0);
    entries.apply([put(reply(0, '')), append(0, '\n')]);
    assert.deepEqual(rows(), []);
    entries.apply([append(0, 'One')]);
    const layout = entries.layout.value;
    const [slot] = layout.rows.get(0).slots;
    const stream = slot.markdown('text');
    entries.apply([append(0, ' two'), put(reply(0, '\nOne two'))]);
    assert.equal(entries.layout.value, layout);
    assert.equal(slot.markdown('text'), stream);
    assert.equal(stream.live(true)[0][0].text, 'One two');
  });

  it('forgets the text of a reply that was discarded for a retry', () => {
    const { entries } = open(0);
    entries.apply([put(reply(0, 'First try'))]);
    const [slot] = entries.layout.value.rows.get(0).slots;
    slot.markdown('text');
    entries.apply([put(reply(0, '')), append(0, 'Second')]);
    assert.equal(slot.markdown('text').live(true)[0][0].text, 'Second');
  });

  it('groups reads and searches across steps, and gives a change its own row', () => {
    const { entries, rows } = open(0);
    entries.apply(
      [call(0, 'read'), reply(1, ''), call(2, 'search'), call(3, 'edit'), call(4, 'read')].map(put),
    );
    assert.deepEqual(rows(), [[0, 2], [3], [4]]);
  });
});
