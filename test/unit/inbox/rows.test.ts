import assert from 'node:assert/strict';
import { limits } from '../../../src/protocol/message.ts';
import { agentsOfSuite } from '../../support/agent.ts';
import { fillDisk, freeDisk } from '../../support/disk.ts';

describe('rows', () => {
  const open = agentsOfSuite();
  afterEach(freeDisk);
  const image = { name: 'a.png', mimeType: 'image/png', bytes: Buffer.from('hi') };

  it('keeps its id, place and image through an edit', async () => {
    const agent = open();
    await agent.start('task', 'A');
    const attachments = [await agent.call('addImage', image)];
    const { itemId } = await agent.queue('B', { attachments });
    await agent.queue('C');
    await agent.update('B', { kind: 'edit', text: 'B2' });
    const row = agent.session.queue().items[1];
    assert.deepEqual([row.id, row.preview, row.attachments], [itemId, 'B2', attachments]);
  });

  it('is not taken or overtaken while it is being edited', async () => {
    const agent = open();
    const step = await agent.start('task', 'A', 'B', 'C');
    await agent.update('B', { kind: 'draft', text: 'B, half typed' });
    agent.model.respond((next) => next.reply('done'));
    step.reply('done');
    await agent.idle();
    const { hold, items } = agent.session.queue();
    assert.deepEqual([hold, items[0].editDraft], [{ reason: 'editing' }, 'B, half typed']);
    await agent.update('B', { kind: 'edit', text: 'B2' });
    await agent.idle();
    assert.deepEqual(agent.logged(), ['task', 'A', 'B2', 'C']);
  });

  it('can be moved, and merged into the row above without loosening a mode', async () => {
    const agent = open();
    await agent.start('task', 'A', 'B', 'C', '/clear');
    await agent.update('C', { kind: 'move', before: agent.rowId('A') });
    await agent.update('A', { kind: 'configure', mode: 'plan' });
    await agent.update('A', { kind: 'merge-up' });
    await assert.rejects(agent.update('/clear', { kind: 'merge-up' }), { code: 'invalid-request' });
    assert.deepEqual(agent.rows(), ['C\n\nA', 'B', '/clear']);
    assert.equal(agent.session.queue().items[0].mode, 'plan');
  });

  it('comes back still held when Clear all is undone', async () => {
    const agent = open();
    (await agent.start('task', 'A', 'B')).fail('fatal');
    await agent.idle();
    await agent.call('clearQueue');
    assert.equal(agent.session.queue().hold, undefined);
    await agent.call('undoClear');
    assert.deepEqual([agent.rows(), agent.session.queue().hold.reason], [['A', 'B'], 'error']);
    await assert.rejects(agent.call('undoClear'), { code: 'queue-item-not-found' });
  });

  it('is accepted once however often its message is sent', async () => {
    const agent = open();
    await agent.start('task');
    await agent.queue('A', { messageId: 'm' });
    await agent.queue('A', { messageId: 'm' });
    assert.deepEqual(agent.rows(), ['A']);
    await agent.update('A', { kind: 'remove' });
    await agent.queue('A', { messageId: 'm' });
    assert.deepEqual(agent.rows(), []);
  });

  it('is refused past a limit, but always restored', async () => {
    const agent = open();
    await agent.start('task', ...Array.from({ length: limits.rows }, (_, index) => `row ${index}`));
    await assert.rejects(agent.queue('one more'), { code: 'queue-full' });
    await assert.rejects(agent.steer('é'.repeat(limits.textBytes / 2 + 1)), { code: 'message-too-large' });
    const large = await agent.call('addImage', { ...image, bytes: Buffer.alloc(12_000_000) });
    await assert.rejects(agent.steer('two', { attachments: [large, large] }), { code: 'message-too-large' });
    await agent.steer('S');
    await agent.call('stop');
    await agent.idle();
    assert.equal(agent.rows().length, limits.rows + 1);
  });

  it('is refused with the cause on a full disk, and can be sent again afterwards', async () => {
    const agent = open();
    fillDisk();
    await assert.rejects(agent.send('task', { messageId: 'm' }), {
      code: 'storage-failed',
      message: /no space left/,
    });
    assert.deepEqual(agent.session.queue().items, []);
    freeDisk();
    await agent.send('task', { messageId: 'm' });
    assert.deepEqual((await agent.model.next()).userTexts, ['task']);
  });

  it('is untouched by a request that is not valid', async () => {
    const agent = open();
    await agent.start('task', 'A');
    const before = agent.session.queue();
    for (const enabled of ['false', 0, null, undefined]) {
      await assert.rejects(agent.call('setAutoRun', { enabled }), {
        code: 'invalid-request',
        message: /enabled/,
      });
    }
    await assert.rejects(agent.queue('  \n'), { code: 'invalid-request' });
    for (const sessionId of [crypto.randomUUID(), `../${agent.session.id}`]) {
      await assert.rejects(agent.call('clearQueue', { sessionId }), { code: 'session-not-found' });
    }
    assert.deepEqual(agent.session.queue(), before);
  });
});
