import assert from 'node:assert/strict';
import { launchWorkbench } from '../support/launch.ts';
import { startModel } from '../support/model-server.ts';
import * as panel from '../support/panel.ts';

describe('a phone', () => {
  let model;
  let phone;

  before(async function () {
    this.timeout(600_000);
    model = await startModel();
    phone = await launchWorkbench({
      settings: model.settings,
      touch: true,
      viewport: { width: 393, height: 851 },
    });
    await phone.command('workbench.action.closeSidebar');
  });

  after(async () => {
    await phone.close();
    await model.close();
  });

  async function expectFit() {
    const frame = await phone.frame();
    const misfits = await frame.evaluate(() => ({
      small: [...document.querySelectorAll('.dock button')]
        .filter(
          (button) =>
            Math.min(button.offsetWidth, button.offsetHeight) < 44 ||
            !button.checkVisibility({ opacityProperty: true }),
        )
        .map((button) => button.outerHTML),
      wide: [...document.querySelectorAll('html, .dock, .queue, .queue-list')]
        .filter((element) => element.scrollWidth > element.clientWidth)
        .map((element) => element.className),
      composerBelowFold: document.querySelector('.composer').getBoundingClientRect().bottom > innerHeight + 1,
    }));
    assert.deepEqual(misfits, { small: [], wide: [], composerBelowFold: false });
  }

  it('queues, reorders, switches off, reloads and uses Send Now, all with large targets', async () => {
    const step = await panel.startTurn(phone, model);
    for (const text of ['bravo', 'alpha', 'charlie']) {
      await phone.composer.fill(text);
      await phone.byId('composer-submit').tap();
    }
    await panel.rowOf(phone, 'alpha').getByRole('button', { name: 'More actions' }).tap();
    await phone.panel.getByRole('menuitem', { name: 'Move up' }).tap();
    await phone.expectTexts('queue-entry', ['alpha', 'bravo', 'charlie']);
    await expectFit();
    assert.equal(await phone.panel.getByRole('button', { name: 'Keep the list open' }).count(), 0);

    await phone.byId('queue-auto-run').tap();
    await panel.expectAutoRun(phone, false);
    step.reply('Done');
    await panel.expectIdle(phone);
    await phone.reloadWindow();
    await panel.expectAutoRun(phone, false);
    await phone.expectTexts('queue-entry', ['alpha', 'bravo', 'charlie']);
    await phone.setPanelWidth(240);
    await expectFit();

    await panel.rowOf(phone, 'bravo').getByTestId('queue-entry-send-now').tap();
    await panel.expectAutoRun(phone, true);
    await panel.expectTurns(model, ['bravo', 'alpha', 'charlie']);
  });
});
