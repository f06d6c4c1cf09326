import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { mock } from 'node:test';
import { agent, hold, model, useAgent, writing } from '../../../support/agent.ts';

const append = { command: `node -e "fs.appendFileSync('order.txt', 'later command\\n')"` };

/** Ends `step` with these calls while a steer is pending, and returns the request that carries the steer. */
async function steerPast(step, ...calls) {
  await agent.steer('wait');
  for (const call of calls) step.call(...call);
  step.end();
  return model.next();
}

describe('steering in the engine', () => {
  useAgent();

  it('puts three steers into the next request, in order and unwrapped', async () => {
    const first = await agent.start();
    for (const text of ['one', 'two', 'three']) await agent.steer(text);
    assert.equal(first.isOpen, true);
    first.reply('final');
    const second = await model.next();
    assert.deepEqual(second.newUserTexts, ['one', 'two', 'three']);
    await agent.complete(second);
  });

  it('waits for a question to be answered', async () => {
    (await agent.start()).call('ask_user_question', { questions: [{ question: 'Which?' }] }).end();
    const cardId = await agent.card();
    await agent.steer('also this');
    await agent.call('answerQuestion', { cardId, answers: [['the left one']] });
    const second = await model.next();
    assert.match(second.results[0], /the left one/);
    assert.deepEqual(second.newUserTexts, ['also this']);
  });

  it('leaves no trace of a steer that was taken back', async () => {
    const first = await agent.start();
    await agent.steer('oops');
    await agent.call('takeBack');
    first.call('write_file', writing('b.txt')).end();
    assert.deepEqual((await model.next()).userTexts, ['task']);
    assert.equal(agent.has('b.txt'), true);
  });

  describe('deferred calls', () => {
    const read = ['read_file', { path: 'a.txt' }];
    const write = (name) => ['write_file', writing(`${name}.txt`), name];

    it('runs the reads before the first change, and defers the rest', async () => {
      const second = await steerPast(await agent.start(), read, write('b'), read);
      assert.deepEqual(agent.statuses(), ['done', 'deferred', 'deferred']);
      assert.match(second.results[1], /has not run/);
      await agent.complete(second);
      assert.equal(agent.has('b.txt'), false);
    });

    it('resumes them with one result, in their own entries, and only once', async () => {
      (await steerPast(await agent.start(), write('b'), ['run_command', append]))
        .call('resume_calls')
        .call('resume_calls')
        .end();
      const { results } = await model.next();
      assert.match(results[0], /write_file \(b\)[^]*run_command/);
      assert.match(results[1], /No calls are deferred/);
      assert.deepEqual(agent.statuses(), ['done', 'done']);
      assert.deepEqual([agent.read('b.txt'), agent.read('order.txt')], ['b.txt\n', 'later command\n']);
    });

    it('runs no command after a resumed edit that failed', async () => {
      (
        await steerPast(await agent.start(), [
          'edit_file',
          { path: 'a.txt', oldText: 'absent', newText: 'x' },
        ])
      )
        .call('resume_calls')
        .call('run_command', append)
        .end();
      await model.next();
      assert.deepEqual(agent.statuses(), ['failed', 'not-started']);
    });

    it('resumes only those that are named', async () => {
      (await steerPast(await agent.start(), write('b'), write('c')))
        .call('resume_calls', { ids: ['c', 'c'] })
        .end();
      await model.next();
      assert.deepEqual([agent.has('b.txt'), agent.has('c.txt')], [false, true]);
    });

    for (const args of [{ ids: ['b', 'other'] }, { ids: 'b' }, { id: 'c' }, '{"ids": ["']) {
      it(`resumes nothing for ${JSON.stringify(args)}`, async () => {
        (await steerPast(await agent.start(), write('b'))).call('resume_calls', args).end();
        assert.match((await model.next()).results[0], /Nothing ran/);
        assert.equal(agent.has('b.txt'), false);
      });
    }

    it('defers them again for another steer, and names those left from before', async () => {
      const second = await steerPast(await agent.start(), write('b'));
      const third = await steerPast(second, ['resume_calls']);
      assert.equal(agent.has('b.txt'), false);
      const fourth = await steerPast(third, write('c'));
      assert.match(fourth.results[0], /from earlier.*b \(write_file b\.txt\)/);
      fourth.call('resume_calls').end();
      await model.next();
      assert.deepEqual(
        agent.events('change/start').map(({ callId }) => callId),
        ['b', 'c'],
      );
    });

    it('lets them expire with the turn', async () => {
      await agent.complete(await steerPast(await agent.start(), write('b')));
      (await agent.start()).call('resume_calls').end();
      assert.match((await model.next()).results[0], /expires with its turn/);
      assert.equal(agent.has('b.txt'), false);
    });

    it('does not split consecutive edits, but stops the change after them', async () => {
      const stop = agent.sessions.subscribe((_session, { event }) => {
        if (event?.type !== 'change/start') return;
        stop();
        void agent.steer('wait');
      });
      (await agent.start())
        .call(...write('b'))
        .call(...write('c'))
        .call('run_command', append)
        .end();
      await model.next();
      assert.deepEqual(agent.statuses(), ['done', 'done', 'deferred']);
    });

    it('defers nothing when deferChanges is off', async () => {
      agent.settings.deferChanges = false;
      assert.deepEqual((await steerPast(await agent.start(), write('b'))).newUserTexts, ['wait']);
      assert.equal(agent.has('b.txt'), true);
    });
  });

  it('leaves a command its first 300 ms to finish in', async () => {
    mock.timers.enable({ apis: ['setTimeout'] });
    try {
      (await agent.start()).call('run_command', hold).end();
      await agent.until(() => agent.events('change/start').length > 0);
      await agent.steer('meanwhile');
      mock.timers.tick(299);
      agent.release();
      assert.match((await model.next()).results[0], /released/);
    } finally {
      mock.timers.reset();
    }
  });

  describe('a running command', () => {
    let second;
    beforeEach(async () => {
      (await agent.start()).call('run_command', hold).call('run_command', append).end();
      await agent.holding();
      await agent.steer('meanwhile');
      second = await model.next();
    });

    it('moves to the background, and the turn stays open for its ending and for steering', async () => {
      assert.match(second.results[0], /background[^]*holding/);
      assert.deepEqual(agent.statuses(), ['background', 'deferred']);
      second.reply('waiting');
      await agent.doing('background');
      await agent.steer('one more');
      (await model.next()).reply('noted');
      await agent.doing('background');
      agent.release();
      const last = await model.next();
      assert.match(last.newUserTexts[0], /^<notice[^]*released/);
      assert.equal(agent.statuses()[0], 'done');
      await agent.complete(last);
    });

    it('is reported after the reply that was streaming when it ended', async () => {
      agent.release();
      await agent.until(() => agent.statuses()[0] === 'done');
      second.reply('unaware');
      assert.match((await model.next()).newUserTexts[0], /released/);
    });

    it('ends before a call that stood after it is resumed', async () => {
      second.call('resume_calls').end();
      await agent.doing('tools');
      agent.release();
      await agent.until(() => agent.events('change/start').length === 2);
      assert.equal(agent.statuses()[0], 'done');
      assert.match((await model.next()).newUserTexts[0], /released/);
      assert.equal(agent.read('order.txt'), 'held command\nlater command\n');
    });

    it('does not keep a steer waiting behind a resumed call', async () => {
      second.call('resume_calls').end();
      await agent.doing('tools');
      await agent.steer('again');
      assert.deepEqual((await model.next()).newUserTexts, ['again']);
      assert.deepEqual(agent.statuses(), ['background', 'deferred']);
    });

    it('is ended by Stop, and the model hears of it', async () => {
      await agent.call('stop');
      await agent.ending();
      assert.equal(agent.statuses()[0], 'interrupted');
      assert.match((await agent.start()).userTexts.at(-2), /background command/);
    });

    it('is left to finish when the model fails', async () => {
      second.fail('fatal');
      await agent.doing('background');
      agent.release();
      assert.equal((await agent.ending()).outcome, 'failed');
      assert.equal(agent.statuses()[0], 'done');
    });

    it('does not keep the window of a failed turn open, or its failure unsaid', async () => {
      const { itemId } = await agent.queue('a row');
      const { turnId } = agent.status().running;
      await agent.steer('in time');
      second.fail('fatal', { message: 'No credit.' });
      await agent.doing('background');
      assert.match(agent.entries('note')[0].text, /No credit/);
      await assert.rejects(agent.call('updateQueue', { itemId, action: { kind: 'steer' } }), {
        code: 'steer-unavailable',
      });
      assert.equal(
        (await agent.call('prompt', { text: 'late', intent: 'steer', turnId })).placement,
        'queued',
      );
      agent.release();
      await agent.ending();
      assert.deepEqual(
        agent.items().map(({ preview }) => preview),
        ['in time', 'late', 'a row'],
      );
    });
  });

  describe('a streaming reply', () => {
    it('is closed by Deliver now, with its text kept and its finished change deferred', async () => {
      const first = (await agent.start()).text('I will').call('write_file', writing('b.txt'));
      await agent.steer('no');
      await agent.call('deliverNow');
      const second = await model.next();
      assert.equal(first.isOpen, false);
      assert.deepEqual([second.assistantTexts, second.newUserTexts], [['I will'], ['no']]);
      assert.deepEqual(agent.statuses(), ['deferred']);
      await agent.complete(second);
    });

    it('is closed by every steer with cutReply, even before its first word', async () => {
      agent.settings.cutReply = true;
      await agent.start();
      for (const text of ['one', 'two', 'three', 'four']) {
        await agent.steer(text);
        assert.equal((await model.next()).userTexts.at(-1), text);
      }
    });
  });

  it('passes a slow page, whose text comes later as a notice', async () => {
    const server = createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      (await agent.start())
        .call('fetch_page', { url: `http://127.0.0.1:${server.address().port}/` })
        .call('write_file', writing('b.txt'))
        .end();
      const [, response] = await once(server, 'request');
      await agent.steer('S');
      const steered = await model.next();
      assert.deepEqual([steered.newUserTexts, agent.statuses()], [['S'], ['background', 'deferred']]);
      steered.reply('noted');
      response.end('the page');
      const last = await model.next();
      assert.match(last.newUserTexts[0], /the page/);
      await agent.complete(last);
    } finally {
      server.close().closeAllConnections();
    }
  });
});
