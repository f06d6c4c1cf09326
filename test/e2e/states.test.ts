// With TILLER_GALLERY=1 it goes through every theme and width, and saves screenshots in test-results/.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { readStrings } from '../../scripts/l10n.ts';
import { root } from '../../scripts/paths.ts';
import { axeViolations, expectIdle, startTurn } from '../support/panel.ts';
import { model, workbench } from '../support/shared-workbench.ts';
import { clippedText, onEveryTour } from '../support/states.ts';
import { until } from '../support/until.ts';

const themes = {
  light: 'Default Light Modern',
  dark: 'Default Dark Modern',
  'high-contrast': 'Default High Contrast',
  'high-contrast-light': 'Default High Contrast Light',
};

const look = async () => [...(await axeViolations(workbench)), ...(await clippedText())];

async function lookAtEveryWidth(state, theme) {
  const faults = await axeViolations(workbench);
  for (const width of [900, 480, 320, 240]) {
    await workbench.setPanelWidth(width);
    await until(() => workbench.composer.evaluate((_, width) => Math.abs(innerWidth - width) < 4, width));
    await workbench.page.mouse.move(0, 0);
    await workbench.screenshot(`${state} ${theme} ${width}`, { panelOnly: true });
    faults.push(...(await clippedText()).map((fault) => `${width} px: ${fault}`));
  }
  return faults;
}

if (process.env.TILLER_GALLERY) {
  for (const [kind, theme] of Object.entries(themes)) {
    describe(`the panel in ${theme}`, function () {
      this.timeout(600_000);
      onEveryTour(
        'passes axe and fits every width',
        (state) => lookAtEveryWidth(state, kind),
        async () => {
          await workbench.setSettings({ 'workbench.colorTheme': theme });
          await workbench.panel.locator(`body[data-vscode-theme-kind=vscode-${kind}]`).waitFor();
        },
      );
    });
  }
} else describe('the panel', () => onEveryTour('passes axe and fits 240 px', look));

describe('a screen reader', () => {
  it('is told of queued, delivered, finished and held, once each, and of no streamed text', async () => {
    const heard = await workbench.byId('announcements').evaluateHandle((region) => {
      const said = [];
      new MutationObserver((changes) =>
        said.push(...changes.flatMap(({ addedNodes }) => [...addedNodes].map((node) => node.textContent))),
      ).observe(region, { childList: true });
      return said;
    });
    const step = await startTurn(workbench, model, ['alpha']);
    await workbench.send('bravo');
    await workbench.expectTexts('queue-entry', ['alpha', 'bravo']);
    await workbench.send('use tabs', 'ControlOrMeta+Enter');
    await workbench.byId('steering-pending').waitFor();
    step.reply(' on it');
    const steered = await model.next();
    await workbench.expectTexts('user-message', ['first', 'use tabs']);
    steered.reply('Tabs it is');
    (await model.next()).fail(401);
    await workbench.byId('queue-hold').waitFor();
    const expected = [
      'Queued. 1 in the queue.',
      'Queued. 2 in the queue.',
      'Steering is waiting for the next step.',
      'Steering delivered.',
      'The turn has finished.',
      'The turn failed. scripted needed an API key. The server said: Scripted failure 401',
      'The queue is held.',
    ];
    await until(async () => assert.equal(await heard.evaluate((said) => said.join(' ')), expected.join(' ')));
    await workbench.command('tiller.clearQueue');
  });
});

describe('reduced motion', () => {
  const expectMoving = (moving) =>
    until(async () =>
      assert.equal(await workbench.composer.evaluate(() => document.getAnimations().length > 0), moving),
    );

  it('stills the panel, whether the system or the editor asks for it', async () => {
    await workbench.setSettings({ 'workbench.reduceMotion': 'off', 'tiller.allowedCommands': ['sleep'] });
    const step = await startTurn(workbench, model);
    await expectMoving(false);
    step.call('run_command', { command: 'sleep 60' }).end();
    await expectMoving(true);
    try {
      await workbench.page.emulateMedia({ reducedMotion: 'reduce' });
      await expectMoving(false);
    } finally {
      await workbench.page.emulateMedia({ reducedMotion: null });
    }
    await expectMoving(true);
    await workbench.setSettings({ 'workbench.reduceMotion': 'on' });
    await expectMoving(false);
    await workbench.byId('stop').click();
    await expectIdle(workbench);
  });
});

describe('the Get Started walkthrough', () => {
  function showsPicture(source) {
    const shown = document.querySelector('body > svg');
    const wanted = shown && new DOMParser().parseFromString(source, 'text/html').querySelector('svg');
    return !!shown && shown.isEqualNode(wanted) && shown.clientWidth > 0;
  }

  it('shows each step with its picture', async () => {
    const english = readStrings('package.nls.json');
    // The editor leaves the pictures out of a narrow walkthrough.
    await workbench.command('workbench.action.closeSidebar');
    const page = workbench.page.locator('.gettingStartedSlideDetails');
    // The first call makes the editor read the walkthroughs of extensions, and opens its own.
    await until(async () => {
      await workbench.command('workbench.action.openWalkthrough', 'tiller.tiller#getStarted');
      await page.getByText(english['walkthrough.title']).waitFor({ timeout: 1000 });
    });
    for (const { id, title, media } of manifest.contributes.walkthroughs[0].steps) {
      await page.getByRole('heading', { name: english[title.slice(1, -1)] }).click();
      await until(async () => {
        const pictures = workbench.page
          .frames()
          .map((frame) => frame.evaluate(showsPicture, readFileSync(join(root, media.svg), 'utf8')));
        assert.ok((await Promise.all(pictures)).includes(true));
      });
      if (process.env.TILLER_GALLERY) await workbench.screenshot(`walkthrough ${id}`);
    }
    await workbench.command('workbench.action.toggleSidebarVisibility');
    // Its pictures are in a webview, which the panel's locators would match too.
    await workbench.command('workbench.action.closeActiveEditor');
    await until(async () => (await workbench.page.locator('iframe.webview').count()) === 1);
  });
});

describe('Show Log', () => {
  it('opens the output channel', async () => {
    await workbench.command('tiller.showLog');
    await until(() =>
      workbench.evaluate(({ window }) =>
        window.visibleTextEditors.some(
          ({ document: { uri } }) => uri.scheme === 'output' && /Tiller/.test(uri.path),
        ),
      ),
    );
    await workbench.command('workbench.action.closePanel');
  });
});
