import assert from 'node:assert/strict';
import { agentsOfSuite, writing } from '../../support/agent.ts';

describe('a row’s mode', () => {
  const open = agentsOfSuite();

  it('keeps it from being steered into a looser turn, and Steer All ends there', async () => {
    const agent = open();
    await agent.start('task', 'A', 'B', 'C');
    await agent.update('B', { kind: 'configure', mode: 'plan' });
    await assert.rejects(agent.update('B', { kind: 'steer' }), { code: 'steer-unavailable' });
    await agent.call('steerAll');
    assert.deepEqual([agent.steering(), agent.rows()], [['A'], ['B', 'C']]);
  });

  it('holds when Send Now carries it, as steering, into another row’s turn', async () => {
    const agent = open();
    await agent.start('task', 'A', 'B', 'C');
    for (const text of ['A', 'B']) await agent.update(text, { kind: 'configure', mode: 'plan' });
    await agent.sendNow('A');
    await agent.model.next();
    await agent.update('B', { kind: 'steer' });
    await agent.sendNow('C');
    (await agent.model.next()).call('write_file', writing('b.txt')).end();
    assert.match((await agent.model.next()).results[0], /plan mode/);
  });

  it('is the tighter of the two sessions’ when it is moved', async () => {
    const agent = open({ settings: { mode: 'full' } });
    await agent.call('configureSession', { mode: 'plan' });
    await agent.start('task', 'A');
    const other = agent.sessions.create();
    await agent.call('transferQueue', { toSessionId: other.id });
    (await agent.model.next()).call('write_file', writing('b.txt')).end();
    assert.match((await agent.model.next()).results[0], /plan mode/);
    assert.equal(other.status().mode, 'full');
  });
});

describe('the text of a queue', () => {
  const open = agentsOfSuite();

  it('is refused past 20 MB, whether it is sent, edited in or moved in', async () => {
    const agent = open();
    const text = 'x'.repeat(1024 * 1024);
    const other = agent.sessions.create();
    for (const { id } of [agent.session, other])
      await agent.call('setAutoRun', { sessionId: id, enabled: false });
    await agent.queue('A');
    for (let count = 0; count < 19; count++) await agent.queue(text);
    await agent.queue(text.slice(1));
    await agent.queue('B', { sessionId: other.id });
    for (const more of [
      agent.queue('C'),
      agent.update('A', { kind: 'edit', text: 'AA' }),
      agent.call('transferQueue', { sessionId: other.id, toSessionId: agent.session.id }),
    ])
      await assert.rejects(more, { code: 'queue-full' });
    assert.equal(agent.rows().length, 21);
  });
});
