import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { maskSecrets } from '../../../../src/checkout/secrets.ts';
import { agentsOfSuite, writing } from '../../../support/agent.ts';
import { call, edit, openToolbox, write } from '../kit.ts';

// Made up here, so that no scanner finds a key in this file.
const random = (length, seed = '') =>
  createHash('shake256', { outputLength: 2 * length })
    .update(seed)
    .digest('base64')
    .replace(/\W/g, '')
    .slice(0, length);
const github = `ghp_${random(36)}`;
const pem = (type) =>
  generateKeyPairSync('rsa', { modulusLength: 1024 })[type].export({
    type: type === 'publicKey' ? 'spki' : 'pkcs8',
    format: 'pem',
  });
const maskIn = (text) => /\[secret:\w+\]/.exec(text)[0];
const plainMasks = (text) => text.replace(/\n\[Each .*$/, '').replace(/\[secret:\w+\]/g, '*');

describe('masking keys', () => {
  it('hides each kind, and only the key', async () => {
    for (const [around, key] of [
      ['token is *.', github],
      ['* # secretlint-disable-line', github],
      ['aws_secret_access_key = *', random(40)],
      ['url: postgres://app:*@db.internal:5432/shop', 'hunter22'],
      ['https://deploy:*@git.corp.net/a.git', 'Tr0ub4dor'],
      ['"*"', `sk-ant-api03-${random(93)}AA`],
      ['OPENROUTER=*', `sk-or-v1-${random(64)}`],
      ['?k=*&a=b', `AIza${random(35)}`],
      ['cookie *', `eyJ${random(20)}.eyJ${random(40)}.${random(43)}`],
      ['npmAuthToken: *', '3f2b8c1e-7a44-4d09-b6e1-52c0a9d7f813'],
      ['{ "apiKey": "*" }', random(32, 'a')],
      ['+DB_PASSWORD=*', random(24, 'b')],
      ['Authorization: Bearer *', random(40, 'c')],
    ]) {
      assert.equal(plainMasks(await maskSecrets(around.replace('*', key))), around);
    }
  });

  it('hides a private key however it is shown, and leaves a public one', async () => {
    const key = pem('privateKey');
    const lines = key.split('\n').filter((line) => line.length === 64);
    const shown = [
      key,
      JSON.stringify(key),
      key.replace(/^/gm, '+'),
      key.replace(/^/gm, '12\t'),
      `a.txt\n3:${lines[2]}\n4-${lines[3]}`,
    ];
    for (const text of shown) {
      const masked = await maskSecrets(text);
      assert.deepEqual(
        lines.filter((line) => masked.includes(line.slice(1))),
        [],
      );
      assert.equal(plainMasks(masked).split('\n').length, text.split('\n').length);
    }
    const shared = pem('publicKey');
    assert.equal(await maskSecrets(shared), shared);
  });

  it('leaves ordinary code and output as it is', async () => {
    const text = [
      `commit ${createHash('sha1').digest('hex')} ${createHash('sha256').digest('hex')}`,
      `"integrity": "sha512-${createHash('sha512').digest('base64')}",`,
      `integrity="sha384-${createHash('sha384').digest('base64')}"`,
      'const token = createAccessTokenForUser2024(user), secret = process.env.SESSION_SIGNING_SECRET;',
      'const token = refreshedAccessTokenOfTheUser;',
      "password: 'correct-horse-battery-staple', apiKey: 'test-api-key-1234567890'",
      'postgres://postgres:postgres@localhost/test postgres://app:${PASSWORD}@db/shop',
      'class="sk-fading-circle-with-a-very-long-class-name"',
      '/Users/Someone/projects/shop2/src/components/Header/Navigation/x',
    ].join('\n');
    assert.equal(await maskSecrets(text), text);
  });
});

describe('keys in what tools return', () => {
  let tools;
  const source = `const a = 1;\nconst token = '${github}';\nconst b = 2;\n`;
  beforeEach(() => (tools = openToolbox({ 'config.js': source, '.env': `TOKEN=${github}\n` })));
  afterEach(() => tools.dispose());
  const assertMasked = (text) =>
    assert.ok(!text.includes(github.slice(0, 12)) && text.includes('[secret:'), text);

  it('are masked in reads, searches, a failed edit’s hint and commands', async () => {
    for (const args of [['init'], ['add', '.env']])
      execFileSync('git', args, { cwd: tools.folder, stdio: 'ignore' });
    for (const request of [
      call('read_file', { path: 'config.js' }),
      call('search', { pattern: 'token' }),
      edit('config.js', 'const  token =', 'let token ='),
      call('run_command', { command: 'git diff --cached' }),
    ])
      assertMasked((await tools.run(request)).text);
  });

  it('are masked whatever their form in a diff of a likely secret', async () => {
    tools.put('.env', 'USER=app\nPASSWORD=swordfish\n');
    tools.put('config.js', 'port = 80\n');
    execFileSync('git', ['init'], { cwd: tools.folder, stdio: 'ignore' });
    const { text } = await tools.call('run_command', { command: 'git add . && git diff --cached' });
    assert.match(plainMasks(text), /\+USER=\*\n\+PASSWORD=\*\ndiff[^]*\+port = 80\n/);
  });

  it('are not left in the end or the file of a diff that is too long to show', async () => {
    tools.put('.env', `${'NAME=value\n'.repeat(4000)}PASSWORD=swordfish\n`);
    execFileSync('git', ['init'], { cwd: tools.folder, stdio: 'ignore' });
    const { text } = await tools.call('run_command', { command: 'git add . && git diff --cached' });
    assert.match(text, /Not shown/);
    assert.doesNotMatch(text, /swordfish|read_file/);
  });

  it('are masked in a job’s output and its ending', async () => {
    const ended = once(tools.jobs.reported, 'job');
    await tools.call('run_command', { command: 'cat config.js', background: true });
    await ended;
    assertMasked(tools.jobs[0][2]);
    assertMasked((await tools.call('jobs', { id: 1 })).text);
  });

  it('leave no half of a key where a search cuts a long line', async () => {
    tools.put('min.js', `${'a;'.repeat(138)}"${github}";${'b;'.repeat(100)}`);
    assert.doesNotMatch((await tools.call('search', { pattern: 'a;a;' })).text, /ghp_/);
  });

  it('are shown only in a file that the user was asked about', async () => {
    const read = async (mode) => {
      const prepared = await tools.prepare('read_file', { path: '.env' });
      prepared.permission(mode);
      return (await prepared.run(tools.context))[0].text;
    };
    assert.ok((await read('edit')).includes(github));
    assertMasked(await read('full'));
  });

  it('survive edits beside, across and of the whole file, and can be removed', async () => {
    const mask = maskIn(await tools.read('config.js'));
    await tools.run(edit('config.js', 'a = 1', 'a = 3'));
    await tools.run(edit('config.js', `const token = '${mask}'`, `let token = '${mask}'`));
    assert.equal(tools.text('config.js'), `const a = 3;\nlet token = '${github}';\nconst b = 2;\n`);
    await tools.run(write('config.js', `export default '${mask}';\n`));
    assert.equal(tools.text('config.js'), `export default '${github}';\n`);
    await tools.run(edit('config.js', `'${mask}'`, 'process.env.TOKEN'));
    assert.equal(tools.text('config.js'), 'export default process.env.TOKEN;\n');
  });

  it('are never written as a mask, nor into another file', async () => {
    const mask = maskIn(await tools.read('config.js'));
    for (const request of [
      write('copy.js', mask),
      edit('config.js', 'b = 2', `b = '[secret:${'0'.repeat(8)}]'`),
      call('run_command', { command: `echo '${mask}' > config.js` }),
    ])
      assert.match((await tools.run(request)).text, /hides a key.*nothing was done/);
    assert.deepEqual([tools.text('config.js'), tools.changes()], [source, []]);
  });

  it('are not searched for in files whose names give them away', async () => {
    const names =
      '.yarnrc.yml auth.json token.json credentials secrets.prod.yaml .mcp.json terraform.tfvars.json';
    for (const name of [...names.split(' '), 'src/credentials/store.ts', 'secrets.test.ts'])
      tools.put(name, 'needle');
    const { text } = await tools.call('search', { pattern: 'needle' });
    assert.deepEqual(
      text
        .match(/^\D.*$/gm)
        .map((name) => name.trim())
        .filter((name) => !/needle/.test(name)),
      ['secrets.test.ts', 'src/credentials/store.ts'],
    );
  });
});

describe('keys in what a turn tells the model', () => {
  const open = agentsOfSuite();
  const print = `node -e "console.log(fs.readFileSync('config.js', 'utf8'))`;

  it('are masked in a failed check', async () => {
    const agent = open({ settings: { mode: 'full', checkCommand: `${print}; process.exit(1)"` } });
    agent.write('config.js', github);
    (await agent.start()).call('write_file', writing('b.txt')).end();
    (await agent.model.next()).reply('done');
    assert.match((await agent.model.next()).newUserTexts.join(), /failed[^]*\n\[secret:\w+\]\n/);
  });

  it('are masked in the output so far of a command that steering passes', async () => {
    const agent = open({ settings: { mode: 'full' } });
    agent.write('config.js', github);
    (await agent.start()).call('run_command', { command: `${print}; setTimeout(() => {}, 60000)"` }).end();
    await agent.until(() => agent.calls()[0]?.output);
    await agent.steer('wait');
    assert.match((await agent.model.next()).results[0], /so far:\n\[secret:\w+\]\n/);
  });
});
