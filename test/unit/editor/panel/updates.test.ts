import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { Updates } from '../../../../src/editor/panel/updates.ts';
import { openTestSessions } from '../../../support/session.ts';

describe('Updates', () => {
  let kit;
  let turn;
  let updates;
  let posts;

  const nextFrame = () => mock.timers.tick(25);
  const appended = () => posts.flatMap(({ update }) => update.deltas).map(({ text }) => text);

  beforeEach(async () => {
    mock.timers.enable({ apis: ['setTimeout'] });
    const started = Promise.withResolvers();
    const start = (running) => {
      started.resolve(running);
      return { respond: () => new Promise((resolve) => running.signal.addEventListener('abort', resolve)) };
    };
    kit = openTestSessions({
      host: { createEngine: async () => ({ admit: async () => {}, start, dispose: async () => {} }) },
    });
    await kit.call('prompt', { text: 'Go', intent: 'send' });
    turn = await started.promise;
    turn.stream('text', 'Start');
    posts = [];
    updates = new Updates(kit.session, (message) => posts.push(structuredClone(message)));
    kit.sessions.subscribe((_, change) => updates.add(change));
  });

  afterEach(async () => {
    await kit.dispose();
    updates.dispose();
    mock.timers.reset();
  });

  function settle() {
    updates.flush();
    nextFrame();
    posts.length = 0;
  }

  it('begins with a view, and never repeats a delta that the view holds', async () => {
    turn.stream('text', ' more');
    await setImmediate();
    nextFrame();
    assert.deepEqual(
      posts.map(({ type }) => type),
      ['view'],
    );
    assert.equal(posts[0].view.entries.at(-1).text, 'Start more');
  });

  it('posts the first change without waiting for a frame, but after pending promises', async () => {
    settle();
    turn.stream('text', 'a');
    await Promise.resolve();
    assert.deepEqual(posts, []);
    await setImmediate();
    assert.deepEqual(appended(), ['a']);
  });

  it('then posts once a frame, with adjacent appends merged', async () => {
    settle();
    turn.stream('text', 'a');
    await setImmediate();
    for (const [field, text] of [
      ['text', 'b'],
      ['text', 'c'],
      ['reasoning', 'd'],
      ['text', 'e'],
    ])
      turn.stream(field, text);
    await setImmediate();
    assert.equal(posts.length, 1);
    nextFrame();
    assert.equal(posts.length, 2);
    assert.deepEqual(appended(), ['a', 'bc', 'd', 'e']);
  });

  it("posts no more of a command's output than the page keeps", () => {
    turn.record({ type: 'call/update', call: { callId: 'c', kind: 'command', status: 'running' } });
    settle();
    for (const text of ['a'.repeat(50_000), 'b'.repeat(3000), 'end']) turn.streamOutput('c', text);
    updates.flush();
    assert.deepEqual(appended(), [kit.session.view().entries.at(-1).call.output]);
  });

  it('posts the queue and the status only when they have changed', async () => {
    settle();
    updates.add({ kind: 'status' });
    updates.flush();
    assert.deepEqual(posts, []);
    await kit.call('prompt', { text: 'Next', intent: 'queue' });
    updates.flush();
    assert.deepEqual(
      posts[0].update.queue.items.map(({ preview }) => preview),
      ['Next'],
    );
    assert.equal(posts[0].update.status, undefined);
  });

  it('posts steering’s logged bubble together with its retirement', async () => {
    await kit.call('prompt', { text: 'Left', intent: 'steer' });
    settle();
    turn.takeSteering();
    updates.flush();
    assert.equal(posts[0].update.deltas.at(-1).entry.message.text, 'Left');
    assert.deepEqual(posts[0].update.queue.items, []);
  });
});
