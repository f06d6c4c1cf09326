import assert from 'node:assert/strict';
import { RequestError } from '@agentclientprotocol/sdk';
import { agent, calls, card, complete, entries, hold, setMode, useOutsideAgent, window } from './kit.ts';

const command = { kind: 'execute', rawInput: { command: 'make' } };

describe('steering an outside agent', () => {
  useOutsideAgent();
  const activity = () => window.session.status().running.activity;
  const sent = (method) => agent.peer.methods.filter((name) => name === method).length;

  /** The agent's answer to steering waits for the test. */
  function holdSteering() {
    const [asked, release] = [Promise.withResolvers(), Promise.withResolvers()];
    agent.behaviour.on['_session/steering'] = async (params, usual) => {
      asked.resolve(params);
      return (await release.promise) ?? usual();
    };
    return { asked: asked.promise, answer: release.resolve };
  }

  it('goes through its steering method, and is logged once it has it', async () => {
    const steering = holdSteering();
    const step = (await window.start('task')).text('before');
    await window.until(() => entries('assistant')[0]);
    await window.steer('S1');
    assert.deepEqual((await steering.asked)._meta, { steering: { idleBehavior: 'promptRequired' } });
    await window.steer('S2');
    assert.deepEqual([window.steering(), activity()], [['S1', 'S2'], { kind: 'agent', steerable: true }]);
    steering.answer();
    await window.until(() => window.steering().length === 0);
    step.reply('after');
    const next = await window.model.next();
    assert.deepEqual(next.newUserTexts, ['S1', 'S2']);
    await complete(next);
    assert.deepEqual(
      entries().flatMap((entry) => entry.text ?? entry.message?.text ?? []),
      ['task', 'before', 'S1', 'S2', 'afterdone'],
    );
    assert.equal(sent('session/prompt'), 1);
  });

  it('waits for the response to end where there is no such method, and changes wait with it', async () => {
    agent.behaviour.steering = false;
    await setMode('full');
    const step = await window.start('task');
    await window.steer('S');
    assert.deepEqual(activity(), { kind: 'agent', steerable: false });
    assert.equal(await agent.peer.ask(command), 'no');
    assert.equal(await agent.peer.ask({ kind: 'read', locations: [{ path: 'a' }] }), 'yes');
    await assert.rejects(
      agent.peer.request('fs/write_text_file', { path: 'a', content: '' }),
      /sent a message/,
    );
    assert.deepEqual([sent('session/prompt'), calls()[0].status], [1, 'deferred']);
    step.reply('first');
    const [said, notice] = (await window.model.next()).newUserTexts;
    assert.equal(said, 'S');
    assert.match(notice, /"make" did not run: the user sent a message first/);
    assert.equal(await agent.peer.ask(command), 'yes');
  });

  it('has the agent try a deferred change again when the steering is taken back', async () => {
    agent.behaviour.steering = false;
    await setMode('full');
    const step = await window.start('task');
    await window.steer('S');
    assert.equal(await agent.peer.ask(command), 'no');
    await window.call('takeBack');
    step.reply('rejected');
    assert.match((await window.model.next()).newUserTexts.join(), /^<notice.*try again/s);
  });

  it('lets changes start when deferring is off', async () => {
    agent.behaviour.steering = window.settings.deferChanges = false;
    await setMode('full');
    await window.start('task');
    await window.steer('S');
    assert.equal(await agent.peer.ask(command), 'yes');
  });

  it('defers a call that the agent had announced before it took the steering, and no later one', async () => {
    await setMode('full');
    await window.start('task');
    await agent.peer.update('tool_call', { toolCallId: 'early', title: 'make', ...command });
    await window.steer('S');
    await window.until(() => window.logged().includes('S'));
    assert.equal(await agent.peer.ask({ toolCallId: 'early' }), 'no');
    assert.equal(await agent.peer.ask(command), 'yes');
  });

  for (const [how, refuse] of Object.entries({
    'asks for a prompt': () => ({ outcome: 'promptRequired' }),
    'does not know the method': () => Promise.reject(RequestError.methodNotFound('_session/steering')),
  })) {
    it(`is the next prompt of the turn if the agent ${how}`, async () => {
      agent.behaviour.on['_session/steering'] = refuse;
      const step = await window.start('task');
      await window.steer('S1');
      await window.until(() => !activity().steerable);
      await window.steer('S2');
      step.reply('first');
      const next = await window.model.next();
      assert.deepEqual(next.newUserTexts, ['S1', 'S2']);
      await complete(next);
      assert.deepEqual([sent('_session/steering'), entries('turn-end').length], [1, 1]);
    });
  }

  for (const [how, spoil] of Object.entries({
    crashes: () => agent.peer.crash(),
    'answers with an error': (steering) => steering.answer(Promise.reject(new Error('lost'))),
    'starts a turn of its own': (steering) => steering.answer({ outcome: 'startedNewTurn' }),
    'never answers': (_steering, step) => step.reply('done'),
  })) {
    it(`comes back as a held row, and is not sent again, if the agent ${how}`, async () => {
      const steering = holdSteering();
      const step = await window.start('task', 'A');
      await window.steer('S');
      await steering.asked;
      spoil(steering, step);
      await window.idle();
      assert.deepEqual([window.rows(), window.logged(), hold().reason], [['S', 'A'], ['task'], 'error']);
      assert.deepEqual([agent.peers.length, sent('session/prompt'), sent('_session/steering')], [1, 1, 1]);
    });
  }

  it('is not carried into Send Now’s turn while its delivery is uncertain', async () => {
    const steering = holdSteering();
    await window.start('task', 'A');
    await window.steer('S');
    await steering.asked;
    await window.sendNow('A');
    steering.answer({ outcome: 'failed' });
    await window.until(hold);
    assert.deepEqual([window.rows(), window.logged()], [['S', 'A'], ['task']]);
  });

  it('stays pending while Codex could still drop it, and is its next prompt if it does', async () => {
    agent.behaviour.on.initialize = (_params, usual) => ({
      ...usual(),
      agentInfo: { name: 'codex-acp', version: '2' },
    });
    agent.behaviour.on['_session/steering'] = () => ({ outcome: 'injected' });
    agent.behaviour.on['session/prompt'] = async () => {
      delete agent.behaviour.on['session/prompt'];
      await agent.peer.update('tool_call', { toolCallId: 'one', title: 'make', ...command });
      await agent.peer.ask({ toolCallId: 'one' });
      await agent.peer.update('usage_update', { used: 1, size: 2 });
      return { stopReason: 'cancelled' };
    };
    await window.send('task');
    await card();
    await window.steer('S');
    const step = await window.model.next();
    assert.equal(step.userTexts[0], 'S');
    await complete(step);
    assert.deepEqual(window.logged(), ['task', 'S']);
  });
});
