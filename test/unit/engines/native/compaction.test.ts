import assert from 'node:assert/strict';
import { agent, model, useAgent, writing } from '../../../support/agent.ts';

const isSummary = (step) => step.request.tools.length === 0;

describe('compaction', () => {
  useAgent();

  it('happens near the limit, and keeps what is typed meanwhile', async () => {
    const first = await agent.start('the task');
    await agent.steer('an amendment');
    first.reply('noted');
    (await model.next()).call('read_file', { path: 'a.txt' }).end({ input: 120_000 });
    const summary = await model.next();
    assert.match(summary.userTexts[0], /the task[^]*an amendment[^]*read_file/);
    assert.equal(agent.status().running.activity.kind, 'compacting');
    await agent.steer('typed meanwhile');
    await agent.queue('a row');
    summary.reply('SUMMARY');
    const next = await model.next();
    assert.match(next.userTexts[0], /SUMMARY/);
    assert.match(next.userTexts[1], /read_file {"path":"a.txt"} gave:\n.*alpha/);
    assert.deepEqual(next.userTexts.slice(2), ['typed meanwhile']);
    assert.equal(next.request.messages.length, 3);
    assert.match(next.request.system, /You are Tiller/);
    assert.equal(agent.items().length, 1);
  });

  it('goes on after an overflow, with the unanswered prompt as it was', async () => {
    await agent.complete(await agent.start('old'));
    (await agent.start('new')).fail('context-overflow');
    (await model.next()).reply('SUMMARY');
    const next = await model.next();
    assert.deepEqual(next.userTexts.slice(1), ['new']);
    await agent.complete(next);
  });

  it('reads a history that is too long for the model in parts', async () => {
    await agent.complete(await agent.start(`START ${'x'.repeat(40_000)} END`));
    const read = [];
    model.respond((step) => {
      if (step.userTexts.join().length > 12_000) return step.fail('context-overflow');
      if (isSummary(step)) read.push(step.userTexts[0]);
      step.reply(`part ${read.length}`);
    });
    await agent.queue('new');
    assert.equal((await agent.ending()).outcome, 'completed');
    assert.match(read[0], /START/);
    read.slice(1).forEach((text, index) => assert.match(text, new RegExp(`<summary>\npart ${index + 1}`)));
    assert.equal(
      read
        .join()
        .match(/x{100,}/g)
        .join('').length,
      40_000,
    );
  });

  it('says so when one message overflows, and is not stuck on it', async () => {
    model.contextWindow = 8000;
    model.respond((step) =>
      step.userTexts.join().length > 30_000
        ? step.fail('context-overflow', { message: 'The server says: too long.' })
        : step.reply('ok'),
    );
    await agent.queue('x'.repeat(50_000));
    assert.match((await agent.ending()).failure.message, /too long/);
    await agent.call('prompt', { text: 'shorter', intent: 'send' });
    assert.equal((await agent.ending()).outcome, 'completed');
  });

  it('keeps deferred calls within reach', async () => {
    const first = await agent.start();
    await agent.steer('wait');
    first.call('write_file', writing('b.txt'), 'kept').end({ input: 120_000 });
    (await model.next()).reply('SUMMARY');
    const next = await model.next();
    assert.match(next.userTexts[0], /kept \(write_file/);
    next.call('resume_calls').end();
    await model.next();
    assert.equal(agent.has('b.txt'), true);
  });

  it('loses nothing when it is stopped or gets no summary', async () => {
    await agent.complete(await agent.start('old'));
    (await agent.start('/compact')).text('Half a summ');
    await agent.call('stop');
    await agent.ending();
    (await agent.start('/compact')).end();
    assert.equal((await agent.ending()).outcome, 'failed');
    assert.deepEqual((await agent.start('new')).userTexts, ['old', 'new']);
  });

  it('retries the summary', async () => {
    await agent.complete(await agent.start());
    (await agent.start('/compact')).fail('transient');
    await agent.complete(await model.next(), 'SUMMARY');
    assert.equal(agent.entries('context')[0].summary, 'SUMMARY');
  });

  it('runs queued /compact and /clear in their turns, and the prompts from a fresh context', async () => {
    const first = await agent.start();
    for (const text of ['/compact keep the names', '/clear', 'one', '/usr/bin/env fails'])
      await agent.queue(text);
    first.reply('done');
    const summary = await model.next();
    assert.match(summary.userTexts[0], /keep the names/);
    summary.reply('SUMMARY');
    (await model.next()).reply('first');
    assert.deepEqual((await model.next()).userTexts, ['one', '/usr/bin/env fails']);
    assert.deepEqual(
      agent.entries('context').map(({ change }) => change),
      ['compacted', 'cleared'],
    );
  });

  it('keeps the steering that Send Now carries into the turn of a /clear', async () => {
    await agent.start();
    const { itemId } = await agent.queue('/clear');
    await agent.steer('fresh');
    await agent.call('sendNow', { itemId, turnId: agent.status().running.turnId });
    assert.deepEqual((await model.next()).userTexts, ['fresh']);
  });

  it('is what Continue carries on after /compact failed, and not the task before it', async () => {
    await agent.complete(await agent.start());
    (await agent.start('/compact keep the names')).fail('fatal');
    await agent.ending();
    const summary = await agent.continue();
    assert.match(summary.userTexts.at(-1), /keep the names/);
    await agent.complete(summary, 'SUMMARY');
    assert.deepEqual([model.requests.length, agent.entries('context').length], [3, 1]);
  });

  it('answers the steering that a failed /compact had carried, once it is continued', async () => {
    (await agent.start()).call('read_file', { path: 'a.txt' }).end();
    await model.next();
    const { itemId } = await agent.queue('/compact');
    await agent.steer('carried');
    await agent.call('sendNow', { itemId, turnId: agent.status().running.turnId });
    (await model.next()).fail('fatal');
    await agent.until(() => agent.status().continuable);
    (await agent.continue()).reply('SUMMARY');
    const [summary, _result, steering] = (await model.next()).userTexts;
    assert.deepEqual([summary.includes('SUMMARY'), steering], [true, 'carried']);
  });

  it('asks nothing of the model when there is nothing to compact', async () => {
    await agent.queue('/compact');
    assert.equal((await agent.ending()).outcome, 'completed');
    assert.deepEqual([model.requests.length, agent.entries('note').length], [0, 1]);
  });

  it('never takes a summary that was cut, and holds the queue if a shorter one is cut too', async () => {
    await agent.complete(await agent.start('old'));
    (await agent.start('/compact', 'A')).text('- Task: the user wan').end({ stop: 'length' });
    const again = await model.next();
    assert.match(again.userTexts[0], /at most 200 words/);
    again.text('- Task: the').end({ stop: 'length' });
    assert.equal((await agent.ending()).failure.reason, 'output-limit');
    assert.deepEqual([agent.rows(), agent.entries('context')], [['A'], []]);
  });

  describe('in a small context', () => {
    const lines = (name) => `${name} starts\n${'some words in a line\n'.repeat(1700)}${name} ends`;
    const sizeOf = ({ request }) => JSON.stringify(request).length / 4;
    /** Refuses what a server with 32,768 tokens would, and resolves to the next request that is not for a summary. */
    function nextThatFits() {
      return new Promise((resolve) =>
        model.respond((step) => {
          if (sizeOf(step) > 32_768) step.fail('context-overflow');
          else if (isSummary(step)) step.reply('SUMMARY');
          else {
            model.respond();
            resolve(step);
          }
        }),
      );
    }
    beforeEach(() => (model.contextWindow = 32_768));

    it('shows the model a part of each large result, and lets it replace none of those files', async () => {
      const step = await agent.start('the task');
      for (const name of ['x', 'y', 'z']) {
        agent.write(name, lines(name));
        step.call('read_file', { path: name });
      }
      step.call('read_file', { path: 'a.txt' }).end();
      const next = await nextThatFits();
      assert.equal(next.userTexts[0], 'the task');
      ['x', 'y', 'z'].forEach((name, index) =>
        assert.match(next.results[index], new RegExp(`${name} starts[^]*smaller parts`)),
      );
      assert.match(next.results[3], /alpha\n$/);
      next.call('write_file', writing('x')).end();
      assert.match((await nextThatFits()).results[0], /Read it before/);
    });

    it('keeps a denial’s reason, and a steer that a large one follows, word for word', async () => {
      await agent.call('configureSession', { mode: 'ask' });
      (await agent.start()).call('write_file', writing('b.txt')).end({ input: 30_000 });
      await agent.call('answerApproval', {
        cardId: await agent.card(),
        decision: 'deny',
        reason: 'Use c.txt',
      });
      const summary = await model.next();
      const large = 'word '.repeat(15_000);
      for (const text of ['Keep the name', large]) await agent.steer(text);
      summary.reply('SUMMARY');
      const next = await nextThatFits();
      assert.match(next.userTexts[1], /Their reason: Use c\.txt/);
      assert.deepEqual(next.userTexts.slice(2), ['Keep the name', large]);
    });

    for (const contextWindow of [32_768, 128_000]) {
      it(`fails only the turn of a paste that is too long, with a size of ${contextWindow} assumed`, async () => {
        model.contextWindow = contextWindow;
        void nextThatFits();
        await agent.send(`START ${'word '.repeat(32_000)} END`);
        assert.match((await agent.ending()).failure.message, /Continue to send only/);
        await agent.send('hi');
        const next = await nextThatFits();
        assert.match(next.userTexts[0], /^START[^]*left out[^]*END$/);
        await agent.complete(next);
        assert.match(agent.entries('note')[0].text, /middle was left out/);
      });
    }
  });
});
