import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { edit, openToolbox, write } from '../kit.ts';

const { writeFileSync } = fs;

/** The next write gets half its bytes in, then fails. */
function fillDiskOnce() {
  fs.writeFileSync = (file, bytes, options) => {
    fs.writeFileSync = writeFileSync;
    writeFileSync(file, bytes.subarray(0, bytes.length >> 1), options);
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  };
}

describe('writing a file', () => {
  afterEach(() => (fs.writeFileSync = writeFileSync));

  it('leaves the folder as it was when the disk is full', async () => {
    const kit = openToolbox({ plain: 'one', linked: 'one' });
    fs.linkSync(kit.path('linked'), kit.path('../twin'));
    for (const call of [
      edit('plain', 'one', 'a longer text'),
      edit('linked', 'one', 'a longer text'),
      write('new', 'text'),
    ]) {
      fillDiskOnce();
      assert.match((await kit.run(call)).text, /no space left/);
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
