import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startAgent } from '../support/scripted-agent.ts';
import { workbench } from '../support/shared-workbench.ts';
import { until } from '../support/until.ts';
import { isRunning } from '../unit/tools/kit.ts';

/** The list draws only the rows in sight, so it is filtered first. */
async function selectModel(label) {
  await workbench.palette('Tiller: Select Model');
  await workbench.page.getByPlaceholder('Choose a model, or where to get one').fill(label);
  await workbench.pick(label);
}

describe('an outside agent in the panel', () => {
  let agent;
  const setting = (name) =>
    workbench.evaluate((vscode, key) => vscode.workspace.getConfiguration('tiller').get(key), name);

  beforeEach(async () => {
    agent = await startAgent();
    await workbench.setSettings({ 'tiller.agents': [agent.entry] });
    await selectModel('agent/scripted');
    await workbench.panel.getByRole('button', { name: 'Model: agent/scripted' }).waitFor();
  });

  afterEach(async () => {
    await agent.close();
    assert.deepEqual(agent.faults, []);
  });

  it('shows its text, reasoning, calls, diffs, plan, approvals, modes and commands', async () => {
    assert.deepEqual(agent.peers, []);
    await workbench.send('Fix the cart');
    const step = (await agent.model.next())
      .reasoning('The total ignores quantities.')
      .text('I will **fix** it.');
    const { peer } = agent;
    await peer.update('available_commands_update', {
      availableCommands: [{ name: 'review', description: 'Review the changes' }],
    });
    await peer.update('plan', {
      entries: [
        { content: 'Fix the total', priority: 'high', status: 'in_progress' },
        { content: 'Run the tests', priority: 'low', status: 'pending' },
      ],
    });
    const locations = [{ path: join(workbench.project, 'src/cart.js') }];
    await peer.update('tool_call', {
      toolCallId: 'r',
      title: 'Read',
      kind: 'read',
      status: 'completed',
      locations,
    });
    const oldText = workbench.readFile('src/cart.js');
    const content = oldText.replace('item.price;', 'item.price * item.quantity;');
    step.call('write_file', { path: 'src/cart.js', oldText, content }).end();
    const next = await agent.model.next();
    assert.equal(workbench.readFile('src/cart.js'), content);
    const asked = peer.ask({ toolCallId: 'c', kind: 'execute', rawInput: { command: 'node --test' } });

    await workbench.expectTexts('assistant-message', ['I will fix it.']);
    await workbench.expectTexts('tool-call', ['Read src/cart.js', 'Edit src/cart.js', 'Run node --test']);
    await workbench.expectTexts('todos', ['Fix the total']);
    await workbench.expectTexts('approval', ['node --test']);
    await workbench
      .byId('tool-call')
      .nth(1)
      .getByRole('button', { name: /^Details/ })
      .click();
    await workbench.panel.getByText('item.price * item.quantity;').waitFor();
    await workbench.screenshot('outside agent', { panelOnly: true });
    await workbench.byId('approval-allow').click();
    assert.equal(await asked, 'yes');
    await peer.update('tool_call_update', { toolCallId: 'c', status: 'completed', rawOutput: 'pass 2' });
    next.reply('Done.');
    await workbench.expectTexts('running-status', []);

    await workbench.byId('todos').getByRole('button').click();
    await workbench.byId('todos').getByText('Run the tests').waitFor();
    await workbench.screenshot('outside agent plan', { panelOnly: true });
    await workbench.panel.getByRole('button', { name: /^Mode:/ }).click();
    await workbench.screenshot('outside agent modes', { panelOnly: true });
    await workbench.panel.getByRole('menuitemradio', { name: 'Agent mode: auto' }).click();
    await until(() => assert.equal(peer.modeId, 'auto'));
    await workbench.composer.pressSequentially('/rev');
    await workbench.panel.getByRole('option', { name: /\/review/ }).waitFor();
    await workbench.screenshot('outside agent commands', { panelOnly: true });
    await workbench.composer.clear();
  });

  it('lets the user pick its model before the first message', async () => {
    const select = (category, currentValue, ...names) => {
      const options = names.map((name) => ({ name, value: name }));
      return { id: category, name: category, category, type: 'select', currentValue, options };
    };
    const offer = (model) => [
      select('model', model, 'Small', 'Large'),
      select('thought_level', 'Low', 'Low', 'High'),
    ];
    agent.behaviour.on['session/new'] = (_params, usual) => ({ ...usual(), configOptions: offer('Small') });
    agent.behaviour.on['session/set_config_option'] = ({ value }) => ({ configOptions: offer(value) });
    await workbench.panel.getByRole('button', { name: 'Agent’s model' }).click();
    await workbench.panel.getByRole('menuitem', { name: 'Start the agent to list its models' }).click();
    await workbench.panel.getByRole('button', { name: 'Agent’s model: Small' }).click();
    await workbench.screenshot('outside agent models', { panelOnly: true });
    await workbench.panel.getByRole('menuitemradio', { name: 'Large' }).click();
    await workbench.panel.getByRole('button', { name: 'Agent’s model: Large' }).waitFor();
  });

  it('shows work that it begins by itself, and asks about it', async () => {
    await workbench.send('Run the tests in the background');
    (await agent.model.next()).reply('They are running.');
    await workbench.expectTexts('assistant-message', ['They are running.']);
    await workbench.expectTexts('running-status', []);
    await agent.peer.update('agent_message_chunk', { content: { type: 'text', text: 'One test failed.' } });
    const asked = agent.peer.ask({ kind: 'execute', rawInput: { command: 'node --test' } });
    await workbench.expectTexts('assistant-message', ['They are running.', 'One test failed.']);
    await workbench.expectTexts('approval', ['node --test']);
    await workbench.screenshot('outside agent by itself', { panelOnly: true });
    await workbench.byId('approval-deny').click();
    assert.equal(await asked, 'no');
    await workbench.expectTexts('running-status', []);
  });

  it('says what steering waits for, and gives it back as a held row after a crash', async () => {
    agent.behaviour.steering = false;
    await workbench.send('task');
    await agent.model.next();
    await workbench.send('use tabs', 'ControlOrMeta+Enter');
    await workbench.expectTexts('running-status', ['Steering waits for the agent to finish its response.']);
    agent.peer.crash();
    await workbench.expectTexts('queue-entry', ['use tabs']);
    await workbench.expectTexts('queue-hold', ['ended unexpectedly']);
  });

  it('ends with a window that is killed, and has its history in the next', async () => {
    await workbench.send('first');
    (await agent.model.next()).reply('one');
    await workbench.expectTexts('assistant-message', ['one']);
    await workbench.killHost();
    await until(() => assert.deepEqual(agent.peer.pids.filter(isRunning), []));
    await workbench.openPanel();
    await workbench.send('second');
    const step = await agent.model.next();
    assert.deepEqual(step.userTexts, ['first', 'second']);
    step.reply('two');
    await workbench.expectTexts('assistant-message', ['one', 'two']);
  });

  it('adds a preset to the settings, and says how to install its program', async () => {
    await selectModel('Gemini CLI');
    await workbench.panel.getByRole('button', { name: 'Model: agent/gemini' }).waitFor();
    const [, added] = await setting('agents');
    assert.deepEqual(added, { name: 'gemini', command: 'gemini', args: ['--acp'] });
    // Never a copy that this machine happens to have.
    await workbench.setSettings({ 'tiller.agents': [{ ...added, env: { PATH: workbench.project } }] });
    await workbench.send('hello');
    await workbench.expectTexts('queue-hold', ['npm install -g @google/gemini-cli']);
    await workbench.expectTexts('queue-entry', ['hello']);
  });
});
