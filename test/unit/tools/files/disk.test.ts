import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { until } from '../../../support/until.ts';
import { call, edit, openToolbox, write } from '../kit.ts';

const { writeFileSync, renameSync } = fs;

/** The next write gets half its bytes in, then fails. */
function fillDiskOnce() {
  fs.writeFileSync = (file, bytes, options) => {
    fs.writeFileSync = writeFileSync;
    writeFileSync(file, bytes.subarray(0, bytes.length >> 1), options);
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  };
}

describe('writing a file', () => {
  afterEach(() => Object.assign(fs, { writeFileSync, renameSync }));

  it('leaves the folder as it was when the disk is full', async () => {
    const kit = openToolbox({ plain: 'one', linked: 'one' });
    fs.linkSync(kit.path('linked'), kit.path('../twin'));
    for (const each of [
      edit('plain', 'one', 'a longer text'),
      edit('linked', 'one', 'a longer text'),
      write('new', 'text'),
    ]) {
      fillDiskOnce();
      assert.match((await kit.run(each)).text, /no space left/);
    }
    assert.deepEqual(fs.readdirSync(kit.path('.')).map(kit.text), ['one', 'one']);
    assert.deepEqual(kit.changes(), []);
  });

  it('leaves the old text when the host is killed halfway', function () {
    if (process.platform === 'win32') this.skip();
    const kit = openToolbox({ a: 'the old text' });
    const script = `
      const fs = require('node:fs');
      const { writeFileSync } = fs;
      const { replaceFile } = require(process.argv[1]);
      fs.writeFileSync = (file, bytes, options) => {
        writeFileSync(file, bytes.subarray(0, 2), options);
        process.kill(process.pid, 'SIGKILL');
      };
      replaceFile('a', Buffer.from('the old text'), Buffer.from('new text'));`;
    const module = `${import.meta.dirname}/../../../../src/tools/files/disk.ts`;
    const { signal } = spawnSync(process.execPath, ['-e', script, module], { cwd: kit.path('.') });
    assert.deepEqual([signal, kit.text('a')], ['SIGKILL', 'the old text']);
  });

  it('loses nothing that another program appends meanwhile', async function () {
    if (process.platform === 'win32') this.skip();
    const kit = openToolbox({ a: 'edit 0\n' });
    const script = `
      let count = 0;
      const timer = setInterval(() => require('node:fs').appendFileSync('a', ++count + '\\n'), 7);
      process.on('message', () => (clearInterval(timer), process.send(count, () => process.exit())));
      process.on('disconnect', () => process.exit());
      process.send('ready');`;
    const child = spawn(process.execPath, ['-e', script], { cwd: kit.folder, stdio: [0, 1, 2, 'ipc'] });
    await once(child, 'message');
    let edits = 0;
    while (edits < 60 || kit.text('a').split('\n').length < 60)
      if ((await kit.run(edit('a', `edit ${edits}\n`, `edit ${edits + 1}\n`))).status === 'done') edits++;
    child.send('stop');
    const [count] = await once(child, 'message');
    await until(() => {
      const [first, ...lines] = kit.text('a').trim().split('\n');
      const all = Array.from({ length: count }, (_, index) => index + 1);
      assert.deepEqual([first, lines.map(Number).sort((a, b) => a - b)], [`edit ${edits}`, all]);
    });
  });

  it('keeps what is written at any moment up to the rename, or through a file still open', async function () {
    if (process.platform === 'win32') this.skip();
    const kit = openToolbox({
      early: 'one\n',
      changed: 'one\n',
      late: 'one\n',
      rewritten: 'one\n',
      held: 'one\n',
    });
    const before = (name, act) => {
      const real = fs[name];
      fs[name] = (...args) => ((fs[name] = real), act(), real(...args));
    };
    const edited = async (name) => (await kit.run(edit(name, 'one', '1'))).status + ' ' + kit.text(name);
    before('writeFileSync', () => fs.appendFileSync(kit.path('early'), 'theirs\n'));
    assert.equal(await edited('early'), 'done 1\ntheirs\n');
    before('writeFileSync', () => kit.put('changed', 'theirs\n'));
    assert.equal(await edited('changed'), 'failed theirs\n');
    before('renameSync', () => fs.appendFileSync(kit.path('late'), 'theirs\n'));
    assert.equal(await edited('late'), 'done 1\ntheirs\n');
    before('renameSync', () => kit.put('rewritten', 'theirs\n'));
    assert.equal(await edited('rewritten'), 'failed theirs\n');

    const held = fs.openSync(kit.path('held'), 'a');
    await edited('held');
    fs.writeSync(held, 'theirs\n');
    fs.closeSync(held);
    await until(() => assert.equal(kit.text('held'), '1\ntheirs\n'));
    assert.equal(fs.readdirSync(kit.folder).length, 5);
  });

  it('lets only one of two windows replace a file that both found unchanged', async function () {
    if (process.platform === 'win32') this.skip();
    const kit = openToolbox({ a: 'one\ntwo\n' });
    const other = await openToolbox().prepareAll(edit(kit.path('a'), 'two', '2'));
    const theirs = Promise.withResolvers();
    fs.renameSync = (...args) => {
      fs.renameSync = renameSync;
      theirs.resolve(other.run(kit.context));
      renameSync(...args);
    };
    assert.equal((await kit.run(edit('a', 'one', '1'))).status, 'done');
    assert.match((await theirs.promise)[0].text, /Another window is writing a/);
    assert.deepEqual([fs.readdirSync(kit.folder), kit.text('a')], [['a'], '1\ntwo\n']);
  });

  it('clears the copy that a crash left', async () => {
    const kit = openToolbox({ a: 'one', 'a.tiller.tmp': 'half' });
    fs.utimesSync(kit.path('a.tiller.tmp'), 1, 1);
    await kit.run(edit('a', 'one', '1'));
    assert.deepEqual(fs.readdirSync(kit.folder).map(kit.text), ['1']);
  });

  it('refuses to make a file of over 10 MB', async () => {
    const kit = openToolbox({ a: 'x'.repeat(100_000) });
    const calls = [
      write('b', 'line\n'.repeat(2.5e6)),
      write('b', '中'.repeat(4e6)),
      edit('a', 'x', 'y'.repeat(1e5), true),
    ];
    for (const each of calls) assert.match((await kit.run(each)).text, /would be over 10 MB/);
    assert.deepEqual([fs.readdirSync(kit.folder), kit.changes()], [['a'], []]);
  });

  it('refuses a file that has unsaved changes in a notebook', async () => {
    const kit = openToolbox({ 'a.ipynb': 'one' });
    const prepared = await kit.prepareAll(edit('a.ipynb', 'one', '1'));
    kit.state.unsavedViews.push(kit.path('a.ipynb'));
    assert.match((await prepared.run(kit.context))[0].text, /unsaved changes.*must save it/);
    assert.match((await kit.run(call('delete_file', { path: 'a.ipynb' }))).text, /unsaved changes/);
    assert.match(await kit.read('a.ipynb'), /^1→one\n\n.*has unsaved changes/);
  });

  it('keeps hard links, and takes a name as long as the system allows', async () => {
    const long = 'n'.repeat(250);
    const kit = openToolbox({ a: 'one', [long]: 'one' });
    fs.linkSync(kit.path('a'), kit.path('b'));
    await kit.runAll(edit('a', 'one', '1'), edit(long, 'one', '1'));
    assert.deepEqual(fs.readdirSync(kit.path('.')).map(kit.text), ['1', '1', '1']);
  });

  it('replaces all of it only once the model has read all of it', async () => {
    const kit = openToolbox({ a: '1\n2\n3\n', wide: 'x'.repeat(50_000) });
    const replace = async (name) => (await kit.run(write(name, 'new'))).text;
    await kit.read('wide');
    assert.match(await replace('wide'), /only a part/);
    await kit.read('a', { limit: 1 });
    await kit.read('a', { offset: 3 });
    assert.match(await replace('a'), /only a part/);
    await kit.read('a', { offset: 2 });
    await kit.read('a', { limit: 1 });
    assert.equal(await replace('a'), 'Edited a.');
  });
});
