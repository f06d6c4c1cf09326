import assert from 'node:assert/strict';
import { model, workbench } from '../support/shared-workbench.ts';
import { until } from '../support/until.ts';

const shows = (window, testId, text) => window.byId(testId).filter({ hasText: text }).waitFor();
const button = (window, name) => window.panel.getByRole('button', { name, exact: true });

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Starts a turn with two rows behind it, and returns its request. */
async function startWithRows(window) {
  await window.send('The task');
  const step = await model.next();
  await window.send('Row A');
  await window.send('Row B');
  await window.expectTexts('queue-entry', ['Row A', 'Row B']);
  return step;
}

async function steer(window) {
  await window.send('My steer', 'ControlOrMeta+Enter');
  await window.expectTexts('steering-pending', ['My steer']);
}

/** Everything is there, held, and the model has had no request since the first. */
async function expectRestored(window) {
  await window.expectTexts('user-message', ['The task']);
  await window.expectTexts('queue-entry', ['My steer', 'Row A', 'Row B']);
  await window.byId('queue-hold').waitFor();
  await button(window, 'Continue').waitFor();
  assert.equal(await window.byId('running-status').count(), 0);
  assert.equal(model.requests.length, 1);
}

async function expectEachOnce(window, requests) {
  await window.expectTexts('user-message', ['The task', 'My steer', 'Row A', 'Row B']);
  await window.byId('running-status').waitFor({ state: 'detached' });
  assert.equal(model.requests.length, requests);
  const sent = model.requests
    .at(-1)
    .userTexts.join()
    .match(/The task|My steer|Row \w/g);
  assert.deepEqual(sent, ['The task', 'My steer', 'Row A', 'Row B']);
}

describe('after a crash or a reload', function () {
  this.timeout(120_000);

  it('a host killed during a reply loses nothing, and Continue carries on', async () => {
    (await startWithRows(workbench)).text('Half a reply');
    await steer(workbench);
    await workbench.killHost();
    await expectRestored(workbench);
    await workbench.screenshot('restored', { panelOnly: true });
    model.respond((step) => step.reply('Done.'));
    await button(workbench, 'Continue').click();
    await expectEachOnce(workbench, 4);
  });

  it('a host killed during a command ends the command, tells the model so, and Resume carries on', async () => {
    await workbench.setSettings({ 'tiller.mode': 'full', 'tiller.steering.deferChanges': false });
    workbench.writeFile('wait.cjs', 'console.log(`pid ${process.pid}.`); setInterval(() => {}, 1000);');
    (await startWithRows(workbench)).call('run_command', { command: 'node wait.cjs' }).end();
    await shows(workbench, 'tool-call', /pid \d+\./);
    const pid = Number(/pid (\d+)/.exec(await workbench.byId('tool-call').textContent())[1]);
    await steer(workbench);
    await workbench.killHost();
    await expectRestored(workbench);
    await shows(workbench, 'tool-call', /interrupted/i);
    await until(() => !isRunning(pid));
    model.respond((step) => step.reply('Done.'));
    await workbench.byId('queue-resume').click();
    await expectEachOnce(workbench, 4);
    assert.match(JSON.stringify(model.requests[1].messages), /may have had effects/);
  });

  it('a reloaded window has the reply so far, the rows and the draft', async () => {
    const step = (await startWithRows(workbench)).text('Half a reply');
    await shows(workbench, 'assistant-message', 'Half a reply');
    await steer(workbench);
    await workbench.composer.fill('A draft');
    await workbench.reloadWindow();
    await step.closed;
    await expectRestored(workbench);
    await workbench.expectTexts('assistant-message', ['Half a reply']);
    assert.equal(await workbench.composer.inputValue(), 'A draft');
    model.respond((next) => next.reply('Done.'));
    await workbench.byId('queue-resume').click();
    await expectEachOnce(workbench, 4);
  });

  it('a second window takes over from the first, and the first from a host whose tab has gone', async () => {
    const first = await startWithRows(workbench);
    await steer(workbench);
    const second = await workbench.openWindow();
    await second.byId('take-over').waitFor();
    await second.screenshot('read-only', { panelOnly: true });
    await second.byId('take-over').click();
    await first.closed;
    await workbench.byId('take-over').waitFor();
    await expectRestored(second);

    await button(second, 'Continue').click();
    const abandoned = await model.next();
    const host = await second.evaluate(() => process.pid);
    // With no goodbye to the server, which keeps the extension host for a reconnection.
    const devtools = await second.page.context().newCDPSession(second.page);
    await Promise.race([devtools.send('Page.crash').catch(() => {}), second.page.waitForEvent('crash')]);
    await second.close();
    assert.ok(isRunning(host) && abandoned.isOpen, 'the old host lives on');

    await workbench.byId('take-over').click();
    await abandoned.closed;
    await workbench.expectTexts('queue-entry', ['Row A', 'Row B']);
    assert.equal(model.requests.length, 2);
    model.respond((step) => step.reply('Done.'));
    await workbench.byId('queue-resume').click();
    await expectEachOnce(workbench, 4);
    process.kill(host);
  });
});
