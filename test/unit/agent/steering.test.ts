import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { agentsOfSuite } from '../../support/agent.ts';
import { fillDisk, freeDisk } from '../../support/disk.ts';

describe('steering', () => {
  const open = agentsOfSuite();
  afterEach(freeDisk);

  it('turns a row into a new item with the same message, enqueue first', async () => {
    const agent = open();
    await agent.start('task', 'A', 'B');
    const [row] = agent.session.queue().items;
    const heard = [];
    agent.sessions.subscribe(
      (_, notification) => notification.kind === 'event' && heard.push(notification.event.type),
    );
    await agent.update('A', { kind: 'steer' });
    const item = agent.session.queue().items.find(({ placement }) => placement === 'steering');
    assert.equal(item.messageId, row.messageId);
    assert.notEqual(item.id, row.id);
    assert.deepEqual(heard, ['inbox/enqueue', 'inbox/discard']);
    assert.deepEqual(agent.rows(), ['B']);
  });

  it('gives a steered row its tighter mode back if it is never read', async () => {
    const agent = open();
    await agent.start('task', 'A');
    await agent.update('A', { kind: 'configure', mode: 'plan' });
    await agent.call('configureSession', { mode: 'plan' });
    await agent.update('A', { kind: 'steer' });
    await agent.call('stop');
    await agent.idle();
    assert.equal(agent.session.queue().items[0].mode, 'plan');
  });

  it('keeps the row when the window has closed', async () => {
    const agent = open();
    await agent.start('task', 'A');
    void agent.call('stop');
    const before = agent.session.queue();
    assert.ok(before.turnId, 'the turn still shows as running');
    const refused = agent.update('A', { kind: 'steer' });
    assert.deepEqual(agent.session.queue(), before);
    await assert.rejects(refused, { code: 'steer-unavailable' });
  });

  it('refuses a row that a turn has claimed', async () => {
    const agent = open();
    agent.sessions.onPromptSubmit(() => new Promise((resolve) => (admit = resolve)));
    let admit;
    const { itemId } = await agent.queue('A');
    for (const action of [{ kind: 'steer' }, { kind: 'remove' }, { kind: 'edit', text: 'B' }]) {
      await assert.rejects(agent.call('updateQueue', { itemId, action }), { code: 'queue-item-not-found' });
    }
    admit();
    assert.deepEqual((await agent.model.next()).userTexts, ['A']);
  });

  it('takes steering while admission is held open, past the hook and with no turn of its own', async () => {
    const agent = open();
    const admission = Promise.withResolvers();
    const hooked = [];
    agent.sessions.onPromptSubmit(({ text }) => (hooked.push(text), admission.promise));
    await agent.send('task');
    await agent.queue('A');
    await agent.update('A', { kind: 'steer' });
    admission.resolve();
    const step = await agent.model.next();
    step.reply('done');
    await agent.idle();
    assert.deepEqual(step.userTexts, ['task', 'A']);
    assert.deepEqual(hooked, ['task']);
    assert.equal(agent.model.requests.length, 1);
  });

  it('loses nothing to a listener that stops the turn on hearing the enqueue', async () => {
    const agent = open();
    await agent.start('task', 'A', 'B');
    const heard = [];
    agent.sessions.subscribe((_, { event }) => {
      if (event) heard.push(event.type);
      if (event?.type === 'inbox/enqueue') void agent.call('stop');
    });
    await agent.update('B', { kind: 'steer' });
    await agent.idle();
    assert.deepEqual(heard.slice(0, 3), ['inbox/enqueue', 'inbox/discard', 'auto-run/set']);
    assert.deepEqual(agent.rows(), ['B', 'A']);
    assert.equal(agent.session.queue().items[0].undelivered, true);
  });

  it('publishes the logged bubble before the snapshot that retires the item', async () => {
    const agent = open();
    const step = await agent.start('task');
    const { messageId } = await agent.steer('S');
    const heard = [];
    agent.sessions.subscribe((_, { kind, event, delta }) => {
      if (event && /dequeue|steering/.test(event.type)) heard.push(event.type);
      if (delta?.entry?.message?.id === messageId) heard.push('bubble');
      if (kind === 'queue') heard.push('snapshot');
    });
    step.reply('final answer');
    await agent.model.next();
    assert.deepEqual(heard, ['inbox/dequeue', 'steering/message', 'bubble', 'snapshot']);
  });

  it('sends three steers together, in order, in another step of the same turn', async () => {
    const agent = open();
    const step = await agent.start('task');
    const { turnId } = agent.session.queue();
    for (const text of ['1', '2', '3']) await agent.steer(text);
    step.reply('final answer');
    assert.deepEqual((await agent.model.next()).newUserTexts, ['1', '2', '3']);
    assert.equal(agent.session.queue().turnId, turnId);
  });

  it('makes a typed steer the next turn when the window has closed', async () => {
    const agent = open();
    const step = await agent.start('task');
    const { turnId } = agent.session.queue();
    step.reply('done');
    await agent.idle();
    await agent.steer('late', { turnId });
    assert.deepEqual((await agent.model.next()).newUserTexts, ['late']);
  });

  it('holds a late steer as a row when its turn has failed', async () => {
    const agent = open();
    const step = await agent.start('task');
    const { turnId } = agent.session.queue();
    step.fail('fatal');
    await agent.idle();
    await agent.steer('late', { turnId });
    assert.deepEqual(agent.rows(), ['late']);
    assert.equal(agent.session.queue().hold.reason, 'error');
  });

  it('fails the turn and makes steering a row again when it cannot be logged', async () => {
    const agent = open();
    const step = await agent.start('task', 'A');
    await agent.steer('S');
    fillDisk();
    step.reply('done');
    await agent.idle();
    assert.deepEqual(agent.rows(), ['S', 'A']);
    assert.match(agent.session.queue().hold.message, /no space left/);
  });

  it('takes back the newest steering and leaves no trace on the turn', async () => {
    const agent = open();
    const step = await agent.start('task');
    await agent.steer('keep');
    const { messageId } = await agent.steer('oops');
    await agent.call('takeBack');
    assert.deepEqual(agent.session.queue().returned, [messageId]);
    assert.equal((await agent.call('getMessage', { messageId })).text, 'oops');
    step.reply('done');
    assert.deepEqual((await agent.model.next()).newUserTexts, ['keep']);
  });

  it('steers all rows in order, but none past one that is being edited', async () => {
    const agent = open();
    await agent.start('task', 'A', 'B', 'C', 'D');
    await agent.update('C', { kind: 'draft' });
    await agent.call('steerAll');
    assert.deepEqual(agent.steering(), ['A', 'B']);
    assert.deepEqual(agent.rows(), ['C', 'D']);
  });
});

describe('steering and what is slow', () => {
  const open = agentsOfSuite();
  const references = [{ kind: 'problems' }];
  const write = { path: 'b.txt', content: 'x' };

  it('does not wait for an earlier row’s reference', async () => {
    const resolved = Promise.withResolvers();
    const agent = open({ resolveReferences: () => resolved.promise });
    const step = await agent.start();
    const queued = agent.queue('A', { references });
    await agent.steer('S');
    step.call('write_file', write).end();
    assert.deepEqual([(await agent.model.next()).newUserTexts, agent.has('b.txt')], [['S'], false]);
    resolved.resolve([]);
    await queued;
    assert.deepEqual(agent.rows(), ['A']);
  });

  it('keeps changes from starting while its own reference is read', async () => {
    const resolved = Promise.withResolvers();
    const agent = open({ resolveReferences: () => resolved.promise });
    const step = await agent.start();
    const steered = agent.steer('S', { references });
    step.call('write_file', write).end();
    await agent.doing('tools');
    await setImmediate();
    resolved.resolve([]);
    await steered;
    assert.deepEqual([(await agent.model.next()).newUserTexts, agent.has('b.txt')], [['S'], false]);
  });

  it('defers an edit that is waiting for a language server, without waiting itself', async () => {
    const agent = open();
    const asked = Promise.withResolvers();
    agent.workspace.state.delay = () => new Promise(asked.resolve);
    (await agent.start()).call('write_file', write).end();
    const answer = await asked.promise;
    await agent.steer('S');
    const next = await agent.model.next();
    answer();
    await agent.complete(next);
    assert.deepEqual([next.newUserTexts, agent.has('b.txt')], [['S'], false]);
  });
});
