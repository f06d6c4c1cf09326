// Importing this file gives a test file the one editor that they all share, with a new session for each test.
import assert from 'node:assert/strict';
import { launchWorkbench, openWorkbenches } from './launch.ts';
import { startModel, type ScriptedModel } from './model-server.ts';
import { resetProject } from './profile.ts';
import { until } from './until.ts';
import type { Workbench } from './workbench.ts';

export let model: ScriptedModel;
export let workbench: Workbench;

async function closeEditors(): Promise<void> {
  await workbench.evaluate(async ({ commands, window }) => {
    await commands.executeCommand('workbench.action.closeQuickOpen');
    await commands.executeCommand('notifications.clearAll');
    const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
    for (const _ of tabs) await commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  });
}

before(async function startSharedEditor() {
  this.timeout(600_000);
  model = await startModel();
  workbench = await launchWorkbench({ settings: model.settings });
});

beforeEach(async function startSession() {
  await closeEditors();
  await workbench.restoreSettings();
  resetProject(workbench.project);
  await workbench.command('tiller.newSession');
  await workbench.openPanel();
  await workbench.expectTexts('user-message', []);
  await workbench.expectTexts('queue-entry', []);
  await until(async () => assert.equal(await workbench.composer.inputValue(), ''));
  model.reset();
});

afterEach(async function endSession() {
  if (this.currentTest?.state === 'failed') {
    for (const [index, window] of [...openWorkbenches].entries()) {
      console.log(`      ${await window.screenshot(`${this.currentTest.fullTitle()} ${index + 1}`)}`);
    }
  }
  await workbench.command('tiller.stop');
  const faults = [...model.faults];
  model.reset();
  assert.deepEqual(faults, [], 'The model was sent a malformed history');
});

after(async function closeSharedEditor() {
  for (const window of [...openWorkbenches].reverse()) await window.close();
  await model.close();
});
