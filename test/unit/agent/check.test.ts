import assert from 'node:assert/strict';
import { agentsOfSuite } from '../../support/agent.ts';

describe('the check command', () => {
  const openAgent = agentsOfSuite();

  /** The test decides when each run of the check ends, and how. */
  function open() {
    const runs = [];
    const agent = openAgent({
      settings: { checkCommand: 'npm test' },
      runCheck: (_command, turn) =>
        new Promise((resolve) => {
          runs.push((passed) => resolve({ passed, output: 'the output' }));
          turn.signal.addEventListener('abort', () => resolve({ passed: false, output: '' }));
          turn.setActivity({ kind: 'checking', command: 'npm test' });
        }),
    });
    let files = 0;
    const changeSomething = async (step) => {
      step.call('write_file', { path: `${files++}.txt`, content: 'x' }).end();
      (await agent.model.next()).reply('done');
    };
    return { ...agent, runs, changeSomething, run: (index) => agent.until(() => runs[index]) };
  }

  it('does not run after a turn that changed nothing, or in a session that switched it off', async () => {
    const agent = open();
    (await agent.start('look')).reply('done');
    await agent.idle();
    await agent.call('configureSession', { checkEnabled: false });
    await agent.changeSomething(await agent.start('change'));
    await agent.idle();
    assert.equal(agent.runs.length, 0);
  });

  it('goes back to the model twice, then holds the queue', async () => {
    const agent = open();
    await agent.changeSomething(await agent.start('task', 'A'));
    for (const index of [0, 1]) {
      (await agent.run(index))(false);
      const repair = await agent.model.next();
      assert.match(repair.newUserTexts.join(), /the output/);
      repair.reply('tried');
    }
    (await agent.run(2))(false);
    await agent.idle();
    assert.deepEqual([agent.rows(), agent.session.queue().hold.reason], [['A'], 'check-failed']);
    assert.equal(agent.session.entries(0).at(-1).turn.check, 'failed');
  });

  it('is given up when the session switches it off, and the queue goes on', async () => {
    const agent = open();
    await agent.changeSomething(await agent.start('task', 'A'));
    await agent.run(0);
    await agent.call('configureSession', { checkEnabled: false });
    assert.deepEqual((await agent.model.next()).newUserTexts, ['A']);
  });

  it('lets steering past it, and runs again if that led to more changes', async () => {
    const agent = open();
    await agent.changeSomething(await agent.start('task', 'A'));
    const endFirst = await agent.run(0);
    await agent.steer('S');
    const steered = await agent.model.next();
    assert.deepEqual(steered.newUserTexts, ['S']);
    await agent.changeSomething(steered);
    endFirst(true);
    const endSecond = await agent.run(1);
    assert.deepEqual(agent.rows(), ['A']);
    endSecond(true);
    assert.deepEqual((await agent.model.next()).newUserTexts, ['A']);
  });
});
