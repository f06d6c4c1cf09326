import assert from 'node:assert/strict';
import * as panel from '../support/panel.ts';
import { model, workbench } from '../support/shared-workbench.ts';

const row = (text) => panel.rowOf(workbench, text);
const expectRows = (...texts) => workbench.expectTexts('queue-entry', texts);
const { expectFocus } = panel;

async function press(...keys) {
  for (const key of keys) await workbench.page.keyboard.press(key);
}

async function enter(text) {
  await workbench.page.keyboard.type(text);
  await press('Enter');
}

async function tabTo(target, key) {
  for (let presses = 0; presses < 12; presses++) {
    await press(key);
    if (await target.evaluate((element) => element.matches(':focus-within'))) return;
  }
  assert.fail(`${key} does not reach ${target}`);
}

describe('the keyboard alone', () => {
  it('queues, reorders, edits, deletes, steers, stops and resumes', async () => {
    await expectFocus(workbench.composer);
    await enter('first');
    const step = await model.next();
    step.text('Working');
    await workbench.byId('stop').waitFor();
    for (const text of ['alpha', 'bravo', 'charlie', 'delta']) await enter(text);
    await expectRows('alpha', 'bravo', 'charlie', 'delta');
    await workbench.byId('announcements').getByText('Queued. 4 in the queue.').last().waitFor();

    await press('Shift+Tab');
    await expectFocus(row('alpha'));
    await press('ArrowDown', 'Alt+ArrowUp');
    await expectRows('bravo', 'alpha', 'charlie', 'delta');
    await expectFocus(row('bravo'));
    await press('Alt+ArrowDown');
    await expectRows('alpha', 'bravo', 'charlie', 'delta');
    await expectFocus(row('bravo'));

    await press('Enter');
    await expectFocus(workbench.byId('queue-entry-input'));
    await enter(' too');
    await expectRows('alpha', 'bravo too', 'charlie', 'delta');
    await expectFocus(row('bravo too'));
    await press('Backspace', 'Backspace');

    await press('End', 'Delete');
    await expectRows('alpha', 'bravo too', 'charlie');
    await expectFocus(row('charlie'));
    await press('ControlOrMeta+Enter');
    await workbench.expectTexts('steering-pending', ['charlie']);
    await expectFocus(row('bravo too'));
    step.reply('Done');
    const next = await model.next();
    assert.deepEqual(next.newUserTexts, ['charlie']);
    next.text('Working');
    await workbench.byId('announcements').getByText('Steering delivered').last().waitFor();

    await press('Tab');
    await expectFocus(workbench.composer);
    await tabTo(workbench.byId('stop'), 'Tab');
    await press('Enter');
    await panel.expectIdle(workbench);
    await panel.expectAutoRun(workbench, false);
    await tabTo(workbench.byId('queue-auto-run'), 'Shift+Tab');
    await press('Space');
    await panel.expectTurns(model, ['alpha', 'bravo too']);
    await expectFocus(workbench.composer);
  });

  it("reaches a row's buttons and its menu, and returns to the composer when the last row goes", async () => {
    await panel.startTurn(workbench, model, ['alpha', 'bravo']);
    await press('Shift+Tab', 'ArrowRight');
    await expectFocus(row('alpha').getByTestId('queue-entry-edit'));
    await press('Shift+F10');
    await expectFocus(workbench.panel.getByRole('menuitem', { name: 'Move down' }));
    await press('Enter');
    await expectRows('bravo', 'alpha');
    await press('Alt+KeyM');
    await expectRows('bravo\n\nalpha');
    await expectFocus(row('bravo'));
    await press('Shift+Enter');
    assert.equal((await model.next()).userTexts.at(-1), 'bravo\n\nalpha');
    await expectFocus(workbench.composer);
  });

  it('submits once through the commands that a user can bind', async () => {
    await panel.startTurn(workbench, model);
    await workbench.composer.fill('alpha');
    await workbench.command('tiller.submit');
    await expectRows('alpha');
    await workbench.composer.fill('bravo');
    await workbench.command('tiller.submitAlternate');
    await workbench.expectTexts('steering-pending', ['bravo']);
    await workbench.composer.fill('charlie');
    await workbench.command('tiller.addToQueue');
    await expectRows('alpha', 'charlie');
  });

  it('types into the search after every Switch Session, wherever the focus was', async () => {
    const search = workbench.panel.getByRole('textbox', { name: 'Search sessions' });
    for (const [round, leave] of [
      async () => {},
      async () => {},
      () => workbench.composer.click(),
      () => workbench.command('workbench.view.explorer'),
    ].entries()) {
      await leave();
      await workbench.palette('Tiller: Switch Session');
      await expectFocus(search);
      await workbench.page.keyboard.type(`word ${round}`);
      assert.equal(await search.inputValue(), `word ${round}`);
    }
    await panel.expectDraft(workbench, '');
  });

  it('searches, renames and opens a session in the list', async () => {
    await enter('Plant the tulips');
    (await model.next()).reply('Done');
    await workbench.command('tiller.newSession');
    await workbench.command('tiller.switchSession');
    await expectFocus(workbench.panel.getByRole('textbox', { name: 'Search sessions' }));
    await workbench.page.keyboard.type('tulips');
    await workbench.expectTexts('session-entry', ['Plant the tulips']);
    await panel.expectAccessible(workbench);
    await press('ArrowDown', 'F2');
    await expectFocus(workbench.panel.getByRole('textbox', { name: 'Session title' }));
    await press('End');
    await enter(' today');
    await workbench.expectTexts('session-entry', ['Plant the tulips today']);
    await expectFocus(workbench.byId('session-entry'));
    await press('Enter');
    await workbench.expectTexts('user-message', ['Plant the tulips']);
    await expectFocus(workbench.composer);
  });
});
