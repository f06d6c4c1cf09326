import assert from 'node:assert/strict';
import { join } from 'node:path';
import { until } from '../../../support/until.ts';
import {
  agent,
  answer,
  calls,
  card,
  complete,
  ending,
  logged,
  notes,
  setMode,
  useOutsideAgent,
  window,
} from './kit.ts';

/** There, an agent's commands always ask. */
const onWindows = process.platform === 'win32';
const run = (command, rest) => ({ kind: 'execute', title: 'Run it', rawInput: { command, ...rest } });
const edit = (path) => ({
  kind: 'edit',
  content: [{ type: 'diff', path: join(window.project, path), oldText: 'old', newText: 'new' }],
});
const read = (path) => ({ kind: 'read', locations: [{ path: join(window.project, path) }] });

describe('an outside agent’s permission requests', () => {
  useOutsideAgent();

  /** The option that is chosen unasked, or `asks`. */
  async function outcomeOf(toolCall, options) {
    const asked = agent.peer.ask(toolCall, options);
    const shown = card().then(() => 'asks');
    const outcome = await Promise.race([asked, shown]);
    if (outcome === 'asks') await Promise.all([answer('deny'), asked]);
    return outcome;
  }

  for (const [mode, expected] of Object.entries({
    plan: 'yes asks no no no no no no no no asks',
    ask: 'yes asks asks asks asks asks asks asks asks asks asks',
    edit: `yes asks yes asks asks ${onWindows ? 'asks' : 'yes'} asks asks asks asks asks`,
    full: 'yes yes yes yes yes yes yes yes yes yes yes',
  })) {
    it(`follow the policy of our own tools in ${mode} mode`, async () => {
      window.workspace.state.allowedCommands = ['npm test'];
      await setMode(mode);
      await window.start('task');
      const outcomes = [];
      for (const toolCall of [
        read('a.txt'),
        read('.env'),
        edit('a.txt'),
        edit('../outside.txt'),
        edit('.git/hooks/pre-commit'),
        run('npm test'),
        run('npm test && rm -rf x'),
        run('npm test', { cwd: '..' }),
        { kind: 'delete', locations: [{ path: join(window.project, 'a.txt') }] },
        { title: 'no kind' },
        { kind: 'fetch', title: 'a page' },
      ])
        outcomes.push(await outcomeOf(toolCall));
      assert.equal(outcomes.join(' '), expected);
    });
  }

  it('show the exact command or diff, and keep "always allow" on our side', async function () {
    if (onWindows) this.skip();
    await window.start('task');
    const asked = agent.peer.ask(run('npm test'));
    const shown = await answer('always');
    assert.deepEqual([shown.detail, shown.always, await asked], ['npm test', ['npm test'], 'yes']);
    assert.equal(await agent.peer.ask(run('npm test')), 'yes');
    await setMode('ask');
    const editing = agent.peer.ask(edit('a.txt'));
    assert.deepEqual((await answer('deny')).diffs, [{ path: 'a.txt', diff: '@@ -1,1 +1,1 @@\n-old\n+new' }]);
    assert.deepEqual([await editing, calls().at(-1).status], ['no', 'denied']);
    assert.equal(logged('change/start').length, 2);
  });

  it('ask about an edit of a file that has unsaved changes', async () => {
    window.workspace.state.unsaved.set(join(window.project, 'a.txt'), 'typed');
    await window.start('task');
    assert.equal(await outcomeOf(edit('b.txt')), 'yes');
    const [option, { reason, diffs }] = await Promise.all([agent.peer.ask(edit('a.txt')), answer('allow')]);
    assert.deepEqual([option, diffs.length], ['yes', 1]);
    assert.match(reason, /a\.txt has unsaved changes/);
  });

  it('ask before an option that would stop the agent asking', async () => {
    await window.start('task');
    const onlyAlways = [{ optionId: 'always', name: 'Always', kind: 'allow_always' }];
    assert.equal(await outcomeOf(edit('a.txt'), onlyAlways), 'asks');
  });

  it('are settled by a change of mode, and cancelled by Stop', async () => {
    await window.start('task');
    const first = agent.peer.ask(run('make'));
    await card();
    await setMode('full');
    assert.equal(await first, 'yes');
    await setMode('ask');
    const second = agent.peer.ask(run('make'));
    await card();
    await window.call('stop');
    assert.equal(await second, 'cancelled');
    await window.idle();
    assert.deepEqual(
      calls().map(({ status }) => status),
      ['interrupted', 'not-started'],
    );
  });

  it('are refused before its first prompt', async () => {
    await setMode('full');
    await window.call('startAgent');
    await assert.rejects(agent.peer.ask(edit('a.txt')), /no prompt is running/);
  });

  it('are judged by Gemini CLI’s title and text, since it sends no input', async function () {
    if (process.platform === 'win32') this.skip();
    agent.behaviour.name = 'gemini-cli';
    window.workspace.state.allowedCommands = ['make'];
    await window.start('task');
    const run = (title, text) =>
      outcomeOf({
        kind: 'execute',
        status: 'pending',
        title,
        content: [{ type: 'content', content: { type: 'text', text } }],
      });
    const here = `[current working directory ${window.project}]`;
    assert.equal(await run('make', `${here} (Build it) [background]`), 'yes');
    assert.equal(await run('make', '[in .]'), 'yes');
    assert.equal(await run('make; rm a', here), 'asks');
    assert.equal(await run('make', '[in ../..]'), 'asks');
    assert.equal(await run('make', '[in a] (/../../..] (Build it)'), 'asks');
  });

  it('end the turn if the agent keeps making a forbidden one', async () => {
    agent.behaviour.steering = false;
    agent.behaviour.on['session/prompt'] = () =>
      agent.peer.ask(run('make')).then(() => ({ stopReason: 'cancelled' }));
    await setMode('plan');
    await window.send('task');
    await window.idle();
    assert.equal(ending().failure.reason, 'step-cap');
  });
});

describe('an outside agent’s modes', () => {
  useOutsideAgent();

  it('follow the session’s, during a turn too', async () => {
    await window.start('task');
    assert.equal(agent.peer.modeId, 'default');
    await setMode('plan');
    await window.until(() => window.session.status().agent.modeId === 'plan');
    assert.equal(agent.peer.modeId, 'plan');
  });

  it('can be chosen, but not so as to loosen plan or ask', async () => {
    await complete(await window.start('task'));
    await window.call('setAgentMode', { modeId: 'auto' });
    const used = [];
    for (const mode of ['edit', 'ask', 'plan', 'full']) {
      await setMode(mode);
      await complete(await window.start(mode));
      used.push(agent.peer.modeId);
    }
    assert.deepEqual(used, ['auto', 'default', 'plan', 'auto']);
  });

  it('can be one of its options', async () => {
    const options = ['build', 'plan'].map((value) => ({ value, name: value }));
    const configOptions = [
      { id: 'agent', name: 'Agent', category: 'mode', type: 'select', currentValue: 'build', options },
    ];
    const set = [];
    agent.behaviour.on['session/new'] = (_params, usual) => ({ sessionId: usual().sessionId, configOptions });
    agent.behaviour.on['session/set_config_option'] = ({ configId, value }) => {
      set.push(configId, value);
      return { configOptions };
    };
    await setMode('plan');
    await window.start('task');
    await until(() => assert.deepEqual(set, ['agent', 'plan']));
  });

  it('are said to be missing where plan mode can’t be kept', async () => {
    agent.behaviour.modes = false;
    await setMode('plan');
    await window.start('task');
    assert.match(notes().join(), /no read-only mode/);
  });
});
