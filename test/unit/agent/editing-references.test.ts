import assert from 'node:assert/strict';
import { Refusal } from '../../../src/protocol/errors.ts';
import { agentsOfSuite } from '../../support/agent.ts';

describe('an edit whose references are slow to read', () => {
  const open = agentsOfSuite();
  const file = (name) => [{ name, mimeType: 'text/plain', data: name }];
  let agent;
  let reads;
  const edit = (text) => agent.update('row', { kind: 'edit', text });

  beforeEach(async () => {
    reads = [];
    agent = open({
      resolveReferences: () => new Promise((resolve, reject) => reads.push({ resolve, reject })),
    });
    await agent.start('task', 'row');
  });

  it('gives way to a later edit', async () => {
    const edits = [edit('@a.txt'), edit('@b.js')];
    reads[1].resolve(file('b.js'));
    await edits[1];
    reads[0].resolve(file('a.txt'));
    await edits[0];
    const [{ preview, attachments }] = agent.items();
    assert.deepEqual([preview, ...attachments.map(({ name }) => name)], ['@b.js', 'b.js']);
  });

  it('changes nothing if one can’t be read, or if the row has gone meanwhile', async () => {
    const unreadable = edit('@a.bin');
    reads[0].reject(new Refusal('reference-not-found', 'Not text.'));
    await assert.rejects(unreadable, { code: 'reference-not-found' });
    assert.deepEqual(agent.rows(), ['row']);

    const late = edit('@a.txt');
    await agent.call('clearQueue');
    reads[1].resolve(file('a.txt'));
    await assert.rejects(late, { code: 'queue-item-not-found' });
    assert.deepEqual(agent.rows(), []);
  });
});
