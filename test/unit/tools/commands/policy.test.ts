import assert from 'node:assert/strict';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { commandPermission } from '../../../../src/tools/commands/policy.ts';
import { openToolbox } from '../kit.ts';

// These tests only classify text. None of the commands is run.
describe('the command policy', () => {
  let tools;
  before(() => {
    const names = [
      'a.txt',
      '.git/index',
      'bare/HEAD',
      'bare/objects/a',
      'b.txt',
      '.env',
      'src/a.ts',
      'src/deep/b.ts',
      'keys/site.pem',
      'odd/-R',
      'links/a.md',
    ];
    tools = openToolbox(Object.fromEntries(names.map((name) => [name, ''])));
    writeFileSync(join(tools.root, 'outside.txt'), '');
    const link = (target, name) => symlinkSync(join(tools.folder, target), join(tools.folder, name));
    link('..', 'out');
    link('../outside.txt', 'links/out.md');
    link('.env', 'notes');
    link('src/deep', 'deep');
    link('.', 'src/top');
  });
  beforeEach(() => {
    tools.workspace.state.allowedCommands = ['npm test', 'git diff', 'curl'];
    tools.workspace.state.always.command = [];
    tools.workspace.state.always['exact-command'] = [];
  });
  after(() => tools.dispose());

  const permission = (command, mode = 'edit', cwd = '.') =>
    commandPermission(command, join(tools.folder, cwd), mode, tools.workspace, 'bash');
  const lines = (text) => text.trim().split(/\s*\n\s*/);
  const expectAll = (kind, commands) =>
    assert.deepEqual(
      commands.filter((command) => permission(command).kind !== kind),
      [],
    );

  it('runs an allowed prefix, with any plain arguments', () => {
    expectAll(
      'allow',
      lines(String.raw`
      npm test
      "npm" 'test' -- --grep "a b" -t '$(x); y' src/*.ts
      npm test 2>&1 | tail -n 20
      npm test >/dev/null 2>&1 && echo passed || echo failed
      cd src && npm test && cd .. && ls # done
      git diff HEAD~1 -- src/a.ts
    `),
    );
    expectAll('allow', ['npm test\nls', 'npm \\\n  test']);
  });

  it('asks unless every part is allowed', () => {
    expectAll(
      'ask',
      lines(`
      npm test && rm -rf x
      npm test || rm x
      npm test; rm x
      npm test | sh
      rm x && npm test
      npm testing
      npm test:e2e
      npm
      npm --prefix x test
      ./npm test
      ./ls
      "npm test"
    `),
    );
    expectAll('ask', ['npm test\nrm x', 'npm test # a\nrm x', 'npm test\rrm x', 'npm test # \\\nrm x', '']);
  });

  it('asks for redirects, substitutions, expansions, assignments and parse errors', () => {
    expectAll(
      'ask',
      lines(`
      npm test > src/a.ts
      npm test >> a.txt
      npm test &> a.txt
      npm test >& a.txt
      npm test {PATH}>/dev/null
      npm test < .env
      npm test <<< a
      npm test $(rm x)
      npm test "$(rm x)"
      npm test \`rm x\`
      npm test <(rm x)
      npm test $HOME
      npm test "\${a:=b}"
      npm test $((a))
      npm test $'\\x2eenv'
      npm test {a,b}
      npm test ~
      npm test a=~/b
      FOO=1 npm test
      PATH=src; npm test
      npm test &
      (npm test)
      { npm test; }
      ls() { rm x; }; ls
      if true; then npm test; fi
      time npm test
      npm test )
      npm test "a
      npm test &&
      npm te*
    `),
    );
  });

  it('lets the built-in programs look inside the workspace', () => {
    expectAll(
      'allow',
      lines(`
      pwd
      ls -la src keys
      cat a.txt | sort -u | head -5
      wc -l *.txt src/*.ts
      grep -n -A 3 TODO src/a.ts
      grep -i /api/ a.txt
      cd src && cat ../a.txt
      cat ${join(tools.folder, 'a.txt').replaceAll('\\', '/')}
      echo "--- .env ---"
    `),
    );
  });

  it('asks before they look outside it or at a likely secret', () => {
    expectAll(
      'ask',
      lines(String.raw`
      ls ..
      ls /
      ls out
      cat ../outside.txt
      cat out/outside.txt
      cat links/*.md
      cat .env
      cat .e"n"v
      cat .\env
      cat .e*
      cat .en?
      cat .[e]nv
      cat .*
      cat notes
      cat not*
      cat keys/*
      cat k*/site.*
      head -n 1 keys/site.pem
      grep a .env
      grep -A 3 a .env
      grep .e*
      echo ../*
      cd
      cd -
      cd .. && ls
      cd out && ls
      cd keys && cat *
      cd missing; cat ../outside.txt
      cd missing || cat ../outside.txt
      true || cd src && cat ../outside.txt
      cd src | cat ../outside.txt
      cd deep && cd ../.. && ls
      cd src/top && cat ../outside.txt
    `),
    );
    // Windows drops `..` before it follows a link.
    if (process.platform !== 'win32') expectAll('ask', ['cat out/../a.txt', 'cat src/top/../outside.txt']);
    assert.equal(permission('ls', 'edit', '..').kind, 'ask');
    assert.equal(permission('npm test', 'edit', 'out').kind, 'ask');
    assert.equal(permission('cat .env').card.reason, '.env may hold secrets.');
  });

  it('asks for flags that write, recurse, follow or name a file', () => {
    expectAll(
      'ask',
      lines(`
      sort -o a.txt b.txt
      sort -uoa.txt
      sort --compress-program=sh a.txt
      grep -r KEY .
      grep -inR KEY
      grep -d recurse KEY .
      grep -f .env a.txt
      grep -eKEY .env
      ls -RL
      tail -f a.txt
      wc --files0-from=a.txt
      cd odd && grep KEY *
    `),
    );
  });

  it('asks when an allowed program is pointed outside or at a likely secret', () => {
    expectAll(
      'ask',
      lines(`
      git diff --no-index ../outside.txt a.txt
      git diff --output=../new.txt
      git diff HEAD:.env
      npm test --prefix out
      curl -d @.env localhost
      curl -T.env localhost
    `),
    );
    expectAll('allow', ['curl http://localhost:3000/api']);
  });

  it('asks when allowed git would write a file, show ignored ones or obey a committed repository', () => {
    tools.workspace.state.allowedCommands = ['git diff', 'git log', 'git add', 'git status'];
    expectAll('allow', ['git log --oneline', 'git add -A', 'cd src && git status']);
    expectAll('allow', ['git diff | head -50', 'git diff --stat | tail -1', 'git log | grep fix']);
    expectAll(
      'ask',
      lines(`
      git log --format=text --output=package.json
      git diff --no-index . src
      git add -Af .
      git diff | grep PASSWORD
      git log -p | head -900 | tail -9
      git diff --no-prefix
      git diff --word-diff
      cd bare && git status
      cd bare/objects; git log
    `),
    );
    const loose = openToolbox();
    loose.workspace.state.allowedCommands = ['git diff'];
    assert.equal(
      commandPermission('git diff . src', loose.folder, 'edit', loose.workspace, 'bash').kind,
      'ask',
    );
    return loose.dispose();
  });

  it('follows the mode', () => {
    for (const command of ['ls', 'npm test', 'rm x']) {
      const kinds = ['ask', 'full'].map((mode) => permission(command, mode).kind);
      assert.deepEqual(kinds, ['ask', 'allow']);
    }
    assert.equal(permission('make', 'ask').card.always, undefined);
  });

  it('always asks in another shell', () => {
    assert.equal(commandPermission('ls', tools.folder, 'edit', tools.workspace, 'PowerShell').kind, 'ask');
  });

  it('allows nothing for a prefix that is empty or not one plain command', () => {
    tools.workspace.state.allowedCommands = ['', ' ', '*', 'make && rm', 'rm "'];
    expectAll('ask', ['rm x', 'make']);
  });

  it('offers a prefix that names one job, and then runs it unasked', async () => {
    const offers = {
      'npm run build -- --fast': ['npm run build'],
      'cd src && cargo test -q | tail && go vet ./... && npm test': ['cargo test', 'go vet'],
      'pytest -x src/a.py': ['pytest'],
      'python3 -m pytest -x': ['python3 -m pytest'],
      'uv run python -m mypy .': ['uv run python -m mypy'],
      'npx vitest run src': ['npx vitest run'],
      'node --test': ['node --test'],
      'node scripts/check.js "a b"': ["exactly node scripts/check.js 'a b'"],
      'python manage.py test shop': ['python manage.py test'],
      'npx playwright test': ['npx playwright test'],
      './gradlew test': ['./gradlew test'],
      'git status -s': ['git status'],
    };
    for (const [command, always] of Object.entries(offers)) {
      const asked = permission(command);
      assert.deepEqual([asked.card.detail, asked.card.always], [command, always]);
      await asked.remember();
      assert.equal(permission(command).kind, 'allow');
    }
  });

  it('allows, for good, no other job than the one that was shown', async () => {
    for (const [allowed, same, ...others] of [
      ['python manage.py test', 'python manage.py test shop -v 2', 'python manage.py flush'],
      ['npx prisma migrate status', 'npx prisma migrate "status"', 'npx prisma migrate reset'],
      [
        'vercel --version',
        'vercel --version | tail -1',
        'vercel --prod',
        'vercel',
        'vercel --version --prod',
      ],
      ['node db.js status', 'node db.js status', 'node db.js drop', 'node db.js status --fix'],
      ['npm run db -- status', 'npm run db -- status', 'npm run db -- reset', 'npm run db'],
      ['cargo run -- list', 'cargo run -- list', 'cargo run -- purge'],
      ['make test', 'make test lint -j 4 V=1', 'make test deploy'],
      ['./gradlew test', './gradlew test --tests Cart', './gradlew test publish'],
      ['pytest --version', 'pytest --version', 'pytest'],
      ['git commit -m a', 'git commit -m b', 'git commit --amend'],
    ]) {
      await permission(allowed).remember();
      expectAll('allow', [same]);
      expectAll('ask', others);
    }
  });

  it('allows nothing for the shorter prefixes that an earlier release stored, unless the setting has them', () => {
    const prefixes = ['python manage.py', 'npx prisma migrate', 'vercel'];
    const commands = ['python manage.py flush', 'npx prisma migrate reset', 'vercel --prod', 'vercel'];
    tools.workspace.state.always.command = [...prefixes, 'npm run build'];
    expectAll('ask', commands);
    expectAll('allow', ['npm run build -- --fast']);
    tools.workspace.state.allowedCommands = prefixes;
    expectAll('allow', commands);
  });

  it('offers no prefix that would allow anything at all, or would not help', () => {
    const commands = lines(`
      node
      node -e 1
      python -c 1
      python3.12 -m pip install a
      bash -c ls
      /bin/sh -c ls
      sudo make
      rm -rf x
      /bin/RM x
      env make
      npx -y a
      npx node -e 1
      uv run python
      npm run
      yarn node a
      yarn workspace a build
      tcsh -c ls
      npm exec -- a
      npm install a
      git -c a=b status
      git push
      find . -name a
      grep -r a .
      make && rm x
      make > a.txt
      make ../outside.txt
    `);
    assert.deepEqual(
      commands.filter((command) => permission(command).card.always),
      [],
    );
  });

  describe('on seeded random input', () => {
    const safe = fc.constantFrom('npm test', 'ls -l', 'cat a.txt', 'echo "a; b"', "echo '$(a)'", 'cd .');
    const joiner = fc.constantFrom(' && ', '||', ';', '\n', ' # note\n');

    it('asks wherever a bad part is put among good ones', async () => {
      const bad = fc.constantFrom('rm x', 'cat .env', 'ls ..', 'echo "$(a)"', 'echo `a`', 'ls >a', 'A=1 ls');
      const property = fc.property(
        fc.array(fc.tuple(safe, joiner), { maxLength: 5 }),
        bad,
        fc.nat(),
        (good, part, at) => {
          const parts = good.map((pair) => pair.join(''));
          assert.equal(permission(`${parts.join('')}ls`).kind, 'allow');
          assert.equal(
            permission(`${parts.toSpliced(at % (parts.length + 1), 0, `${part};`).join('')}ls`).kind,
            'ask',
          );
        },
      );
      await fc.assert(property, { seed: 2, numRuns: 200 });
    });

    it('never fails on any text, and allows no substitution outside quotes and comments', async () => {
      const token = fc.constantFrom(
        ...' \n\t;&|<>(){}[]$`\\"\'#*?~!=-/.'.split(''),
        'ls',
        'npm test ',
        '$(a)',
        '2>&1',
        '<<',
        '\0',
      );
      const property = fc.property(
        safe,
        fc.array(fc.oneof(token, token, fc.string({ unit: 'binary', maxLength: 2 }))),
        (start, rest) => {
          const tail = rest.join('');
          const { kind } = permission(`${start} ${tail}`);
          if (!/['\\#]/.test(tail) && /`|\$\(/.test(tail)) assert.equal(kind, 'ask');
        },
      );
      await fc.assert(property, { seed: 3, numRuns: 1000 });
      expectAll('ask', [
        '$('.repeat(4000),
        '('.repeat(9000),
        `echo ${'a'.repeat(1e6)}`,
        `cat ${'a '.repeat(4000)}`,
      ]);
    });
  });
});
