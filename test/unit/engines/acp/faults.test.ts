import assert from 'node:assert/strict';
import { RequestError } from '@agentclientprotocol/sdk';
import { until } from '../../../support/until.ts';
import { isRunning } from '../../tools/kit.ts';
import {
  agent,
  card,
  complete,
  ending,
  entries,
  hold,
  notes,
  setMode,
  useOutsideAgent,
  window,
} from './kit.ts';

const never = () => new Promise(() => {});
const ended = ({ pids }) => until(() => assert.deepEqual(pids.filter(isRunning), []));

describe('an outside agent that goes wrong', () => {
  useOutsideAgent();

  async function refusal() {
    await window.send('task');
    await window.until(hold);
    assert.deepEqual([window.rows(), window.logged(), hold().reason], [['task'], [], 'refused']);
    return hold();
  }

  it('is named when it is not in the settings, or its entry is faulty', async () => {
    window.agents[0].args = 'acp';
    assert.match((await refusal()).message, /"scripted" in tiller\.agents had a missing or invalid "args"/);
    window.agents.splice(0, 1, null, 'codex');
    await window.call('resume');
    await window.until(() => hold()?.message === 'There was no agent named "scripted".');
  });

  it('says how to install a preset whose program is missing', async () => {
    Object.assign(window.agents[0], { command: 'gemini', env: { PATH: window.project } });
    assert.match((await refusal()).message, /"gemini" was not found.*npm install -g @google\/gemini-cli/);
  });

  it('says that it needs a sign-in, and is started anew afterwards', async () => {
    agent.behaviour.on['session/new'] = () => Promise.reject(RequestError.authRequired());
    assert.match((await refusal()).message, /needed you to sign in/);
    await ended(agent.peer);
    agent.behaviour.on = {};
    await window.call('resume');
    await complete(await window.model.next());
  });

  it('is refused if it speaks another version of the protocol', async () => {
    agent.behaviour.on.initialize = () => ({ protocolVersion: 99 });
    assert.match((await refusal()).message, /another version/);
  });

  it('is not started in an untrusted workspace', async () => {
    window.workspace.state.trusted = false;
    assert.match((await refusal()).message, /trusted workspace/);
    assert.deepEqual(agent.peers, []);
  });

  it('is ended by Stop while it hangs at its start', async () => {
    const asked = Promise.withResolvers();
    agent.behaviour.on.initialize = () => never(asked.resolve());
    await window.send('task');
    await asked.promise;
    await window.call('stop');
    await window.idle();
    assert.deepEqual(window.rows(), ['task']);
    await ended(agent.peer);
  });

  it('fails the turn by crashing, loses nothing, and goes on with its history', async () => {
    agent.behaviour.steering = false;
    await setMode('ask');
    (await window.start('task', 'A')).text('half');
    void agent.peer.ask({ kind: 'other', title: 'deploy' }).catch(() => {});
    await card();
    window.settings.deferChanges = false;
    await window.steer('S');
    agent.peer.crash();
    await window.idle();
    assert.match(hold().message, /ended unexpectedly \(3\): out of cheese/);
    assert.deepEqual([window.rows(), entries('assistant')[0].text], [['S', 'A'], 'half']);
    assert.deepEqual([entries('call')[0].call.status, window.session.status().cards], ['not-started', []]);
    await ended(agent.peer);

    await window.call('continueTurn', { turnId: window.session.status().continuable });
    assert.deepEqual((await window.model.next()).userTexts.slice(0, -1), ['task', 'S']);
    assert.deepEqual([agent.peers.length, notes()], [2, []]);
  });

  it('is given the task again by Continue if it has lost its history', async () => {
    agent.behaviour.load = false;
    (await window.start('task')).text('half');
    await window.until(() => entries('assistant')[0]);
    agent.peer.crash();
    await window.idle();
    await window.call('continueTurn', { turnId: window.session.status().continuable });
    const { userTexts } = await window.model.next();
    assert.deepEqual([userTexts[0], userTexts.length], ['task', 2]);
    assert.deepEqual(notes(), ['The agent "scripted" starts without the history of this session.']);
  });

  it('goes on without a session that it has lost, or dies in loading', async () => {
    for (const spoil of [
      () => agent.histories.clear(),
      () => (agent.behaviour.on['session/load'] = () => never(agent.peer.crash())),
    ]) {
      await window.start('task');
      agent.peer.crash();
      await window.idle();
      spoil();
    }
    await window.send('last');
    await window.until(hold);
    await window.call('resume');
    // The message that it never answered comes first.
    const retry = await window.model.next();
    assert.deepEqual([retry.userTexts[0], retry.userTexts.length], ['task', 2]);
    retry.reply('done');
    assert.deepEqual((await window.model.next()).newUserTexts, ['last']);
    assert.equal(notes().length, 2);
  });

  it('is ended when it hangs, but not while it waits for the user', async () => {
    window.agents[0].silenceSeconds = 1.5;
    await window.start('task', 'A');
    const asked = agent.peer.ask({ kind: 'other', title: 'deploy' });
    const { id } = await card();
    // Time is what this is about: the limit has to pass.
    await new Promise((resolve) => setTimeout(resolve, 1600));
    await window.call('answerApproval', { cardId: id, decision: 'allow' });
    assert.equal(await asked, 'yes');
    await window.idle();
    assert.match(hold().message, /sent nothing for 1\.5 sec/);
    assert.deepEqual([window.rows(), entries('call')[0].call.status], [['A'], 'interrupted']);
    await ended(agent.peer);
  });

  it('is ended if it ignores Send Now’s cancel, and the row is held', async () => {
    agent.behaviour.ignoresCancel = true;
    await window.start('task', 'A');
    await window.sendNow('A');
    await until(() => assert.ok(agent.peer.methods.includes('session/cancel')));
    await assert.rejects(agent.peer.request('fs/write_text_file', { path: 'a', content: '' }), /Not written/);
    await window.until(hold);
    assert.match(hold().message, /did not stop when asked/);
    assert.deepEqual([window.rows(), notes().length], [['A'], 1]);
    await ended(agent.peer);
    await window.call('resume');
    await complete(await window.model.next());
  });

  for (const garbage of ['Segmentation fault', '{"level":"info"}', '[1, 2]']) {
    it(`fails the turn by printing ${garbage}`, async () => {
      const step = await window.start('task', 'A');
      agent.peer.print(`${garbage}\n`);
      step.reply('done');
      await window.idle();
      assert.match(hold().message, /something unreadable/);
      assert.deepEqual(window.rows(), ['A']);
      await ended(agent.peer);
    });
  }

  it('may print a banner as it starts', async () => {
    agent.behaviour.on.initialize = (_params, usual) => usual(agent.peer.print('Welcome!\n'));
    await complete(await window.start('task'));
  });

  for (const [stopReason, reason] of Object.entries({
    max_tokens: 'output-limit',
    max_turn_requests: 'step-cap',
    refusal: 'error',
    cancelled: 'error',
  })) {
    it(`holds the queue when its response ends with ${stopReason}`, async () => {
      agent.behaviour.on['session/prompt'] = () => ({ stopReason });
      await window.send('task');
      await window.queue('A');
      await window.idle();
      assert.deepEqual([ending().outcome, hold().reason, window.rows()], ['failed', reason, ['A']]);
    });
  }

  it('holds the queue when it reports a failure as Codex does', async () => {
    const step = await window.start('task', 'A');
    await agent.peer.update('session_info_update', {
      _meta: { codex: { threadStatus: { type: 'systemError' } } },
    });
    step.reply('Bad request');
    await window.idle();
    assert.deepEqual([hold().reason, window.rows()], ['error', ['A']]);
  });

  it('holds the queue when it is Gemini CLI and ends normally with no reply', async () => {
    agent.behaviour.name = 'gemini-cli';
    (await window.start('task', 'A')).end();
    await window.idle();
    assert.deepEqual([hold().reason, window.rows()], ['error', ['A']]);
  });

  it('ends with the window, and so do its children', async () => {
    agent.behaviour.ignoresCancel = true;
    await window.start('task');
    assert.deepEqual(agent.peer.pids.map(isRunning), [true, true]);
    await window.sessions.dispose();
    await ended(agent.peer);
  });
});
