import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { undoFiles } from '../../../../src/tools/files/undo.ts';
import { agent, answer, calls, complete, entries, logged, setMode, useOutsideAgent, window } from './kit.ts';

describe('the files that an outside agent reads and writes through us', () => {
  useOutsideAgent();
  const at = (name) => join(window.project, name);
  const read = async (name, range) =>
    (await agent.peer.request('fs/read_text_file', { path: at(name), ...range })).content;
  const write = (name, content) => agent.peer.request('fs/write_text_file', { path: at(name), content });

  it('are read whole or by lines, and a missing one is told apart', async () => {
    writeFileSync(at('a.txt'), 'one\ntwo\nthree');
    await window.start('task');
    assert.deepEqual(
      [await read('a.txt'), await read('a.txt', { line: 2, limit: 1 })],
      ['one\ntwo\nthree', 'two\n'],
    );
    await assert.rejects(read('none.txt'), { code: -32002 });
    await assert.rejects(read('.'), /is a folder/);
  });

  it('are the unsaved buffers, which are never overwritten unread', async () => {
    writeFileSync(at('a.txt'), 'saved\n');
    const { unsaved } = window.workspace.state;
    unsaved.set(at('a.txt'), 'typed\n');
    await window.start('task');
    await assert.rejects(write('a.txt', 'blind\n'), /Read it before/);
    await write('a.txt', `${await read('a.txt')}more\n`);
    assert.deepEqual(
      [unsaved.get(at('a.txt')), readFileSync(at('a.txt'), 'utf8')],
      ['typed\nmore\n', 'saved\n'],
    );
    unsaved.set(at('a.txt'), 'typed again\n');
    await assert.rejects(write('a.txt', 'stale\n'), /has changed since/);
  });

  it('keep their encoding and line endings, and can be undone', async () => {
    const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
    writeFileSync(at('a.txt'), utf16('é\r\n'));
    const step = await window.start('task');
    await write('a.txt', 'é\nü\n');
    assert.deepEqual(readFileSync(at('a.txt')), utf16('é\r\nü\r\n'));
    await complete(step);
    assert.deepEqual(
      [calls()[0].title, calls()[0].status, logged('change/start').length],
      ['a.txt', 'done', 1],
    );
    const [file] = entries('turn-end')[0].turn.files;
    assert.equal(await undoFiles(window.workspace, [file], window.session.blobs), true);
    assert.deepEqual(readFileSync(at('a.txt')), utf16('é\r\n'));
  });

  it('follow the session’s mode', async () => {
    writeFileSync(at('.env'), 'KEY=1');
    await window.start('task');
    await Promise.all([assert.rejects(read('.env'), /Not read: the user denied/), answer('deny')]);
    await setMode('plan');
    await assert.rejects(write('a.txt', 'x'), /plan mode/);
    await setMode('ask');
    await Promise.all([assert.rejects(write('a.txt', 'x'), /said: not there/), answer('deny', 'not there')]);
    assert.deepEqual([existsSync(at('a.txt')), logged('change/start')], [false, []]);
    await Promise.all([write('a.txt', 'x'), answer('allow')]);
    assert.equal(readFileSync(at('a.txt'), 'utf8'), 'x');
  });

  it('are approved once when the agent has asked first, and for that file only', async () => {
    await setMode('ask');
    await window.start('task');
    await Promise.all([
      agent.peer.ask({ kind: 'edit', locations: [{ path: at('a.txt') }] }),
      answer('allow'),
    ]);
    await write('a.txt', 'x\n');
    assert.match(calls()[0].diff, /^\+x$/m);
    await Promise.all([assert.rejects(write('b.txt', 'x'), /denied/), answer('deny')]);
    assert.equal(calls().length, 2);
  });
});
