import assert from 'node:assert/strict';
import { EntryWindow, mostRows } from '../../../../webview/transcript/list/entry-window.ts';

const note = (index) => ({ kind: 'note', text: `${index}`, index, at: 0 });
const reply = (index, text) => ({ kind: 'assistant', text, reasoning: '', streaming: true, index, at: 0 });
const call = (index, kind) => ({ kind: 'call', call: { kind, status: 'done' }, index, at: 0 });
const put = (entry) => ({ op: 'put', entry });
const append = (index, text) => ({ op: 'append', index, field: 'text', text });

function open(count, pageLength = 100) {
  const all = Array.from({ length: count }, (_, index) => note(index));
  const page = (before) => all.slice(Math.max(0, before - pageLength), before);
  const window = new EntryWindow(page(count), async (before) => page(before));
  const rows = () => window.layout.value.rows.map((row) => row.slots.map((slot) => slot.index));
  const add = () => window.apply([put(all[all.push(note(all.length)) - 1])]);
  return { window, rows, add };
}

describe('the window of entries', () => {
  for (const pageLength of [100, 7]) {
    it(`stays bounded and unbroken through 2,000 entries and back, in pages of ${pageLength}`, async () => {
      const { window, rows } = open(2000, pageLength);
      const check = () => {
        const held = rows().flat();
        assert.ok(held.length <= mostRows);
        assert.equal(held.at(-1) - held[0], held.length - 1);
      };
      while (window.layout.value.hasOlder) {
        await window.loadOlder();
        window.trimAround(0);
        check();
      }
      assert.deepEqual(rows()[0], [0]);
      while (window.layout.value.hasNewer) {
        await window.loadNewer();
        window.trimAround(rows().length - 1);
        check();
      }
      assert.deepEqual(rows().at(-1), [1999]);
    });
  }

  it('takes no new entries while it is far back, and finds them on a jump to the end', async () => {
    const { window, rows, add } = open(1000);
    for (let page = 0; page < 3; page++) await window.loadOlder();
    window.trimAround(0);
    const held = rows();
    add();
    assert.deepEqual(rows(), held);
    await window.loadNewest();
    add();
    assert.deepEqual(rows().at(-1), [1001]);
  });

  it('lays the rows out again only when a reply first shows, not for each delta', () => {
    const { window, rows } = open(0);
    window.apply([put(reply(0, '')), append(0, '\n')]);
    assert.deepEqual(rows(), []);
    window.apply([append(0, 'One')]);
    const layout = window.layout.value;
    const [slot] = layout.rows[0].slots;
    const stream = slot.markdown('text');
    window.apply([append(0, ' two'), put(reply(0, '\nOne two'))]);
    assert.equal(window.layout.value, layout);
    assert.equal(slot.markdown('text'), stream);
    assert.equal(stream.live(true)[0][0].text, 'One two');
  });

  it('forgets the text of a reply that was discarded for a retry', () => {
    const { window } = open(0);
    window.apply([put(reply(0, 'First try'))]);
    const [slot] = window.layout.value.rows[0].slots;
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
