import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { agentsOfSuite, writing } from '../../support/agent.ts';

describe('going on after a hold', () => {
  const open = agentsOfSuite();
  const restart = async (agent) => {
    await agent.sessions.dispose();
    return open({ root: agent.root, project: agent.project, sessionId: agent.session.id });
  };
  const wrongKey = { message: 'Wrong key.', remedy: 'set-api-key' };
  afterEach(() => mock.timers.reset());

  it('keeps the hold’s reason over a restart, and switching Auto-run on starts the rows', async () => {
    const first = open();
    (await first.start('task', 'A')).text('Half').end({ stop: 'length' });
    await first.idle();
    await first.call('setAutoRun', { enabled: false });
    const agent = await restart(first);
    assert.equal(agent.session.queue().hold.reason, 'output-limit');
    assert.equal((await agent.call('setAutoRun', { enabled: true })).dispatched, true);
    assert.deepEqual((await agent.model.next()).newUserTexts, ['A']);
  });

  it('gives a message that met a wrong key a turn of its own, however often the key is wrong', async () => {
    const agent = open();
    let step = await agent.start('task', 'A');
    for (let tries = 0; tries < 3; tries++) {
      step.fail('fatal', wrongKey);
      await agent.idle();
      await agent.call('resume');
      step = await agent.model.next();
      assert.deepEqual([step.userTexts, agent.rows()], [['task'], ['A']]);
    }
    step.reply('done');
    assert.deepEqual((await agent.model.next()).newUserTexts, ['A']);
  });

  it('goes past a message that is refused twice for no cause that the user can mend', async () => {
    const agent = open();
    let step = await agent.start('task', 'A');
    for (const last of ['task', 'A']) {
      step.fail('fatal');
      await agent.idle();
      await agent.call('resume');
      step = await agent.model.next();
      assert.equal(step.userTexts.at(-1), last);
    }
  });

  it('tells the model of an Undo when the turn is continued', async () => {
    const agent = open();
    (await agent.start()).call('write_file', writing('b.txt')).end();
    (await agent.model.next()).fail('fatal');
    await agent.idle();
    await agent.call('undoChanges', { turnId: agent.status().continuable });
    assert.match((await agent.continue()).newUserTexts.join(), /undid.*b\.txt/);
  });

  describe('at a limit’s reset', () => {
    async function waiting() {
      mock.timers.enable({ apis: ['setTimeout', 'Date'], now: Date.now() });
      const agent = open();
      (await agent.start('task', 'A')).fail('transient', { retryAfterMs: 3_600_000 });
      await agent.idle();
      await agent.call('resume', { atReset: true });
      return agent;
    }

    it('still happens after a restart', async () => {
      const first = await waiting();
      const { resumeAt } = first.session.queue();
      const agent = await restart(first);
      assert.deepEqual([agent.session.queue().resumeAt, agent.model.requests], [resumeAt, []]);
      mock.timers.tick(3_601_000);
      assert.deepEqual((await agent.model.next()).userTexts, ['task']);
    });

    it('does not happen on opening a session whose time has passed', async () => {
      const first = await waiting();
      await first.sessions.dispose();
      mock.timers.tick(3_601_000);
      const agent = await restart(first);
      mock.timers.tick(5000);
      assert.deepEqual([agent.session.queue().resumeAt, agent.status().running], [undefined, undefined]);
    });
  });

  it('keeps a turn open for a steer that is on its way', async () => {
    const agent = open();
    const step = await agent.start('task', 'A');
    const read = Promise.withResolvers();
    agent.session.owned().loop.expectSteering(read.promise.then(() => agent.steer('late')));
    step.reply('done');
    await agent.until(() => agent.events('assistant/message').length);
    await setImmediate();
    read.resolve();
    assert.deepEqual([(await agent.model.next()).newUserTexts, agent.events('turn/end')], [['late'], []]);
  });

  it('retries a steer that the model never answered, before the rows', async () => {
    const agent = open();
    const step = await agent.start('task', 'A');
    await agent.steer('rather this');
    step.reply('done');
    (await agent.model.next()).fail('fatal');
    await agent.idle();
    await agent.call('setAutoRun', { enabled: true });
    assert.equal((await agent.model.next()).userTexts.includes('A'), false);
  });

  it('leaves an unanswered message out of /compact', async () => {
    const agent = open();
    await agent.complete(await agent.start('first'));
    (await agent.start('unanswered')).fail('fatal');
    await agent.idle();
    const summary = await agent.start('/compact');
    assert.doesNotMatch(summary.userTexts.join(), /unanswered/);
  });

  describe('Undo of a removal', () => {
    it('brings back no hold that Continue has since cleared', async () => {
      const agent = open();
      (await agent.start('task', 'A')).fail('fatal');
      await agent.idle();
      await agent.call('clearQueue');
      (await agent.continue()).reply('done');
      await agent.idle();
      await agent.call('undoClear');
      assert.deepEqual((await agent.model.next()).newUserTexts, ['A']);
    });

    it('puts a deleted row back in its place', async () => {
      const agent = open();
      await agent.start('task', 'A', 'B', 'C');
      await agent.update('B', { kind: 'remove' });
      const { removed } = agent.session.queue();
      await agent.queue('D');
      await agent.call('undoClear');
      assert.deepEqual([removed.count, agent.rows()], [1, ['A', 'B', 'C', 'D']]);
      await agent.update('B', { kind: 'remove' });
      assert.notEqual(agent.session.queue().removed.id, removed.id);
    });

    for (const [reason, end] of Object.entries({
      stopped: (agent) => agent.call('stop'),
      error: (_agent, step) => step.fail('fatal'),
    })) {
      it(`starts nothing after the turn has ended as ${reason}, and leaves the switch`, async () => {
        const agent = open();
        const step = await agent.start('task', 'A');
        await agent.call('clearQueue');
        await end(agent, step);
        await agent.idle();
        await agent.call('undoClear');
        const { hold, autoRun, turnId } = agent.session.queue();
        assert.deepEqual([agent.rows(), hold.reason, autoRun, turnId], [['A'], reason, true, undefined]);
      });
    }
  });
});
