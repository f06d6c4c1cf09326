import assert from 'node:assert/strict';
import { RequestError } from '@agentclientprotocol/sdk';
import { writing } from '../../../support/agent.ts';
import { claude } from '../../../support/scripted-agent.ts';
import { until } from '../../../support/until.ts';
import {
  agent,
  calls,
  card,
  complete,
  entries,
  hold,
  notes,
  setMode,
  useOutsideAgent,
  window,
} from './kit.ts';

const command = { kind: 'execute', rawInput: { command: 'make' } };

describe('steering an outside agent', () => {
  useOutsideAgent();
  const activity = () => window.session.status().running.activity;
  const sent = (method) => agent.peer.methods.filter((name) => name === method).length;

  /** The agent has answered for this much steering, and Tiller has read that. */
  async function accepted(count) {
    await until(() => sent('_session/steering') === count);
    await assert.rejects(agent.peer.request('fs/read_text_file', { path: '.' }), /is a folder/);
  }

  /** The agent's answer to steering waits for the test. */
  function holdSteering() {
    const [asked, release] = [Promise.withResolvers(), Promise.withResolvers()];
    agent.behaviour.on['_session/steering'] = async (params, usual) => {
      asked.resolve(params);
      return (await release.promise) ?? usual();
    };
    return { asked: asked.promise, answer: release.resolve };
  }

  it('goes through its steering method, and is logged once its model has it', async () => {
    const steering = holdSteering();
    const step = (await window.start('task')).text('before');
    await window.until(() => entries('assistant')[0]);
    await window.steer('S1');
    assert.deepEqual((await steering.asked)._meta, { steering: { idleBehavior: 'promptRequired' } });
    await window.steer('S2');
    assert.deepEqual([window.steering(), activity()], [['S1', 'S2'], { kind: 'agent', steerable: true }]);
    steering.answer();
    await accepted(2);
    assert.deepEqual(window.steering(), ['S1', 'S2']);
    step.reply(' after');
    const next = (await window.model.next()).text('steered, ');
    assert.deepEqual(next.newUserTexts, ['S1', 'S2']);
    await window.until(() => window.steering().length === 0);
    await complete(next);
    assert.deepEqual(
      entries().flatMap((entry) => entry.text ?? entry.message?.text ?? []),
      ['task', 'before after', 'S1', 'S2', 'steered, done'],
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
    agent.behaviour.name = claude;
    const step = await window.start('task');
    await agent.peer.update('tool_call', { toolCallId: 'early', title: 'make', ...command });
    await window.steer('S');
    await accepted(1);
    step.reply('first');
    await window.until(() => window.logged().includes('S'));
    assert.equal(await agent.peer.ask({ toolCallId: 'early' }), 'no');
    assert.equal(await agent.peer.ask(command), 'yes');
  });

  for (const name of ['some-agent', claude, 'codex-acp']) {
    describe(`that is ${name}, and has accepted steering that its model has not had`, () => {
      let step;
      beforeEach(async () => {
        agent.behaviour.name = name;
        await setMode('full');
        step = (await window.start('task')).text('working');
        await window.until(() => entries('assistant')[0]);
        await window.steer('S');
        await accepted(1);
      });

      it('leaves it as a row on Stop', async () => {
        await window.call('stop');
        await window.idle();
        assert.deepEqual([window.logged(), window.rows()], [['task'], ['S']]);
      });

      it('has it once after Send Now', async () => {
        await window.queue('A');
        await window.sendNow('A');
        assert.deepEqual((await window.model.next()).userTexts, ['task', 'S', 'A']);
      });

      it('makes no change until it has', async () => {
        step.call('write_file', writing('early.txt')).end();
        const next = await window.model.next();
        if (name === 'codex-acp') await agent.peer.update('usage_update', { used: 1, size: 2 });
        next.text('steered').call('write_file', writing('late.txt')).end();
        window.model.respond((later) => later.reply('done'));
        await window.idle();
        assert.deepEqual(
          [window.has('early.txt'), window.has('late.txt'), window.logged()],
          [false, true, ['task', 'S']],
        );
      });
    });
  }

  it('does not count a reply that was asked for before the steering came', async () => {
    await setMode('full');
    const step = await window.start('task');
    await window.steer('S');
    await accepted(1);
    step.text('unaware').call('write_file', writing('early.txt')).end();
    await window.model.next();
    assert.deepEqual([window.has('early.txt'), window.steering()], [false, ['S']]);
  });

  it('is a row again if the agent dies before it answers the prompt that had it', async () => {
    agent.behaviour.steering = false;
    const step = await window.start('task');
    await window.steer('S');
    step.reply('first');
    await window.model.next();
    agent.peer.crash();
    await window.idle();
    assert.deepEqual([window.logged(), window.rows()], [['task'], ['S']]);
  });

  it('is not given to Claude while it waits for a permission, since later steering would overtake it', async () => {
    agent.behaviour.name = claude;
    await setMode('ask');
    await window.start('task');
    const order = [];
    agent.behaviour.on['_session/steering'] = (_params, usual) => usual(order.push('steering'));
    const asked = agent.peer.ask(command).then(() => order.push('answer'));
    await card();
    await window.steer('S');
    await Promise.all([asked, accepted(1)]);
    assert.deepEqual(order, ['answer', 'steering']);
  });

  for (const answered of [true, false]) {
    it(`reaches Gemini CLI once more after it forgot a cut prompt that it had ${answered ? '' : 'not '}begun to answer`, async () => {
      Object.assign(agent.behaviour, { name: 'gemini-cli', steering: false });
      const step = await window.start('task', 'A');
      await window.steer('S');
      step.reply('first');
      const steered = await window.model.next();
      if (answered) await window.until(() => window.logged().includes('S'), steered.text('second'));
      await window.sendNow('A');
      const next = await window.model.next();
      assert.deepEqual(
        [next.userTexts.slice(0, 3), window.logged()],
        [
          ['task', 'S', 'A'],
          ['task', 'S', 'A'],
        ],
      );
      await complete(next);
      assert.deepEqual((await window.start('B')).newUserTexts, ['B']);
    });
  }

  it('says which version is needed when an old Claude answers', async () => {
    Object.assign(agent.behaviour, { name: claude, steering: false });
    await complete(await window.start('first'));
    await complete(await window.start('second'));
    assert.equal(notes().length, 1);
    assert.match(notes()[0], /Version 0\.49\.0 .* Version 0\.117 can.* Node 22/);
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
