import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs, {
  appendFileSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { encodeLine, segmentPath } from '../../../src/log/segments.ts';
import { foldLog, writeCache } from '../../../src/sessions/cache.ts';
import { agentsOfSuite } from '../../support/agent.ts';

const fixture = join(import.meta.dirname, '../../fixtures/logs/format-1');
const segments = [1, 2].map((number) => readFileSync(segmentPath(fixture, number)));
const line = (...events) => encodeLine({ at: 1, events });

describe('a cache', () => {
  let folder, path;

  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'tiller-cache-'));
    path = join(folder, 'cache');
  });
  afterEach(() => rmSync(folder, { recursive: true }));

  function store(contents) {
    rmSync(segmentPath(folder, 2), { force: true });
    contents.forEach((bytes, index) => writeFileSync(segmentPath(folder, index + 1), bytes));
  }

  /** Makes one of the log as `earlier`, and reads it as `later`. Returns whether that used it. */
  function isUsed(earlier, later, spoil = () => {}) {
    rmSync(path, { force: true });
    store(later);
    const whole = foldLog(folder);
    store(earlier);
    writeCache(folder, foldLog(folder));
    spoil();
    store(later);
    const resumed = foldLog(folder);
    assert.deepEqual({ ...resumed, skippedBytes: 0 }, whole);
    return resumed.skippedBytes > 0;
  }

  it('made at any point gives what the whole log does', () => {
    for (const [index, bytes] of segments.entries()) {
      const firstEnd = bytes.indexOf('\n');
      for (let end = firstEnd; end !== -1; end = bytes.indexOf('\n', end + 1)) {
        for (const torn of [0, 20]) {
          const earlier = [...segments.slice(0, index), bytes.subarray(0, end + 1 + torn)];
          assert.ok(isUsed(earlier, segments));
        }
      }
    }
  });

  it('made before a new owner has written its header still finds that owner', () => {
    assert.ok(isUsed([segments[0], ''], [segments[0], segments[1].subarray(0, 200)]));
    assert.ok(foldLog(folder).owner);
  });

  it('made in a turn longer than what is kept can still end that turn’s calls', () => {
    const calls = Array.from({ length: 600 }, (_, index) =>
      line({ type: 'call/update', call: { callId: `c${index}`, kind: 'read', status: 'running' } }),
    );
    const open = line({ type: 'turn/start', turnId: 't', itemIds: [], trigger: 'send' }) + calls.join('');
    assert.ok(isUsed([open], [open + line({ type: 'call/update', call: { callId: 'c0', status: 'done' } })]));
    assert.equal(foldLog(folder).transcript.entries[0].call.status, 'done');
  });

  it('is passed over once the log before it is damaged, and the damage is reported', () => {
    const damaged = Buffer.from(segments[0]).fill('?', 300, 301);
    assert.ok(!isUsed(segments, segments.with(0, damaged)));
    assert.equal(foldLog(folder).state.damagedRecords, 1);
  });

  it('remembers damage that it has seen', () => {
    const damaged = segments.with(0, Buffer.from(segments[0]).fill('?', 300, 301));
    assert.ok(isUsed(damaged, damaged));
    assert.equal(foldLog(folder).state.damagedRecords, 1);
  });

  it('is passed over if it holds a write that the next owner does not count, or that the log lost', () => {
    const late = Buffer.concat([segments[0], Buffer.from(line({ type: 'note', text: 'late' }))]);
    assert.ok(!isUsed([late], [late, segments[1]]));
    assert.ok(!isUsed([late], [segments[0]]));
    assert.ok(!isUsed(segments, [segments[0]]));
  });

  it('that does not fit on the disk leaves its room to the log', () => {
    store(segments);
    const log = foldLog(folder);
    const write = fs.writeFileSync;
    fs.writeFileSync = (file, bytes) => {
      write(file, bytes.subarray(0, 100));
      throw new Error('ENOSPC: no space left on device, write');
    };
    syncBuiltinESMExports();
    try {
      writeCache(folder, log);
    } finally {
      fs.writeFileSync = write;
      syncBuiltinESMExports();
    }
    assert.ok(!existsSync(path));
  });

  it('is passed over if it is empty, cut short, damaged or another build’s', () => {
    for (const spoil of [
      () => writeFileSync(path, ''),
      () => writeFileSync(path, readFileSync(path).subarray(0, -1)),
      () => writeFileSync(path, readFileSync(path, 'latin1').replace('First row', 'Other row'), 'latin1'),
      () => appendFileSync(path, '\n'),
      () => writeCache(folder, foldLog(folder), 1),
    ]) {
      assert.ok(!isUsed(segments, segments, spoil));
    }
  });
});

describe('a long session', () => {
  const open = agentsOfSuite();

  async function work(agent, turns) {
    for (let turn = 0; turn < turns; turn++) {
      (await agent.start(`Task ${turn}`)).reply(`Reply ${turn} `.repeat(100));
      await agent.idle();
    }
  }

  it('gets a cache as it grows, and opens from it with all of its history and its queue', async () => {
    const first = open();
    const { folder, id } = first.session;
    await work(first, 1);
    const watcher = watch(folder);
    await work(first, 300);
    while (!existsSync(join(folder, 'cache'))) await once(watcher, 'change');
    watcher.close();
    await first.call('setAutoRun', { enabled: false });
    await first.queue('Row', { messageId: 'row' });
    const entries = first.session.entries(0);
    await first.sessions.dispose();
    assert.ok(foldLog(folder).skippedBytes > 0);
    if (process.platform !== 'win32') assert.equal(statSync(join(folder, 'cache')).mode & 0o777, 0o600);

    const second = open({ root: first.root, project: first.project, sessionId: id });
    await second.queue('Row', { messageId: 'row' });
    assert.deepEqual([second.rows(), second.session.queue().autoRun], [['Row'], false]);
    assert.equal(JSON.stringify(second.session.entries(0)), JSON.stringify(entries));
    assert.equal((await second.start('Carry on')).userTexts.length, 302);
  });

  it('is not paged or exported in part by a window that has yet to see it deleted', async () => {
    const first = open();
    await work(first, 200);
    const { session } = open({ root: first.root, project: first.project, sessionId: first.session.id });
    const deleted = first.call('deleteSession');
    assert.throws(() => session.page(100), { code: 'session-not-found' });
    await deleted;
  });

  it('that has none gets one when it is opened by its owner, and not by another window', async () => {
    const first = open();
    const { folder, id } = first.session;
    const reopen = () => open({ root: first.root, project: first.project, sessionId: id });
    await first.call('setAutoRun', { enabled: false });
    for (const row of 'abc') await first.queue(row.repeat(100_000));
    assert.ok(reopen().session.status().readOnly);
    await first.sessions.dispose();
    assert.ok(!existsSync(join(folder, 'cache')));
    assert.equal(reopen().rows().length, 3);
    assert.ok(foldLog(folder).skippedBytes > 300_000);
  });
});
