import assert from 'node:assert/strict';
import { agent, hold, model, useAgent } from '../../../support/agent.ts';

describe('stopping a job', () => {
  useAgent();
  const stop = ['jobs', { id: 1, stop: true }];
  const startJob = async () => {
    (await agent.start()).call('run_command', { ...hold, background: true }).end();
    return model.next();
  };

  it('does not run past a steer, though reading one does', async () => {
    const step = await startJob();
    await agent.steer('leave the server running');
    step
      .call('jobs', { id: 1 })
      .call(...stop)
      .end();
    const next = await model.next();
    assert.deepEqual(agent.statuses().slice(1), ['done', 'deferred']);
    await agent.complete(next);
    assert.equal(agent.status().jobs.length, 1);
  });

  for (const mode of ['plan', 'ask']) {
    it(`runs unasked in ${mode} mode, and leaves nothing to check`, async () => {
      await agent.complete(await startJob());
      await agent.call('configureSession', { options: { mode } });
      (await agent.start('stop it')).call(...stop).end();
      await agent.complete(await model.next());
      assert.deepEqual(agent.status().jobs, []);
      assert.equal(agent.events('change/start').length, 1);
    });
  }
});
