// Random gestures in the panel against a model that acts at random. A seed fixes the choices, not their timing.
import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ConsoleMessage, Locator } from 'playwright-core';
import { seededRandom } from '../kill/random.ts';
import type { ModelServer, Step } from './model-server.ts';
import { expectIdle, postRaw, shownSessionId } from './panel.ts';
import { until } from './until.ts';
import type { Workbench } from './workbench.ts';

const wordsIn = (text: string) => text.match(/\bw\d+w\b/g) ?? [];

/** A control can go at any moment, and the gesture is then lost, as a user's would be. */
const brief = { timeout: 400 };
async function ifThere(target: Locator, act: (target: Locator) => Promise<unknown>): Promise<void> {
  if ((await target.count()) === 0) return;
  await act(target.first()).catch((error) => assert.equal(error.name, 'TimeoutError', error));
}

/** Fails unless each word typed ends up in one place or was deleted, and no error was logged. */
export async function runMonkey(workbench: Workbench, model: ModelServer, seed: number, count: number) {
  const random = seededRandom(seed);
  const oneOf = <T>(choices: T[]) => choices[random(choices.length)];
  const typed: string[] = [];
  const deleted = new Set<string>();
  const sessions = [await shownSessionId(workbench)];
  const steps: Step[] = [];
  const errors: string[] = [];
  const done: string[] = [];

  const onConsole = (message: ConsoleMessage) => {
    if (message.type() === 'error' && message.location().url.includes('/dist/webview/'))
      errors.push(message.text());
  };
  const onPageError = ({ stack = '' }: Error) => stack.includes('/dist/webview/') && errors.push(stack);
  const loggedErrors = () =>
    globSync('data/logs/**/Tiller.log', { cwd: workbench.profile.folder })
      .flatMap((file) => readFileSync(join(workbench.profile.folder, file), 'utf8').split('\n'))
      .filter((line) => line.includes('[error]'));

  const click = (target: Locator) =>
    ifThere(target, (button) => button.click({ ...brief, clickCount: oneOf([1, 1, 2]) }));
  const clickId = (id: string) => () => click(workbench.byId(id));
  const onRow = (act: (row: Locator) => Promise<unknown>) => async () => {
    const [word] = wordsIn(oneOf(await workbench.byId('queue-entry').allTextContents()) ?? '');
    if (word) await ifThere(workbench.byId('queue-entry').filter({ hasText: word }), act);
  };

  async function type(key?: string) {
    const word = `w${typed.length}w`;
    typed.push(word);
    await workbench.composer.evaluate((input: HTMLTextAreaElement, word) => {
      input.focus();
      input.setRangeText(` ${word} `, input.value.length, input.value.length);
      input.dispatchEvent(new InputEvent('input', { bubbles: true }));
    }, word);
    if (key) await workbench.composer.press(key);
  }

  async function show(sessionId?: string) {
    await workbench.command(sessionId ? 'tiller.focus' : 'tiller.newSession', sessionId);
    return shownSessionId(workbench);
  }

  function advanceModel() {
    const step = oneOf(steps.filter(({ isOpen }) => isOpen));
    if (!step) return;
    oneOf<() => unknown>([
      () => step.text('Still **working**. '),
      () => step.reply('Done.'),
      () => step.reply('Done.'),
      () => step.call('write_file', { path: `file${steps.length}.txt`, content: 'x' }).end(),
      () => step.call('run_command', { command: 'node -e "setTimeout(() => {}, 500)"' }).end(),
      () =>
        step.call('ask_user_question', { questions: [{ question: 'Which?', options: ['A', 'B'] }] }).end(),
      () => step.end({ reason: 'length' }),
      () => step.drop(),
    ])();
  }

  const gestures: Record<string, [weight: number, act: () => unknown]> = {
    model: [10, advanceModel],
    enter: [7, () => type('Enter')],
    steer: [4, () => type('ControlOrMeta+Enter')],
    queue: [3, () => type('Alt+Enter')],
    draft: [1, () => type()],
    deliver: [1, clickId('deliver-now')],
    takeBack: [2, clickId('take-back')],
    stop: [1, clickId('stop')],
    toggle: [2, clickId('queue-auto-run')],
    resume: [2, clickId('queue-resume')],
    carryOn: [1, clickId('continue')],
    answer: [2, clickId('approval-allow')],
    deny: [1, clickId('approval-deny')],
    steerRow: [2, onRow((row) => row.press('ControlOrMeta+Enter', brief))],
    sendNow: [2, onRow((row) => click(row.getByTestId('queue-entry-send-now')))],
    rowKey: [4, onRow((row) => row.press(oneOf(['Alt+ArrowUp', 'Alt+ArrowDown', 'Alt+m', 'Alt+c']), brief))],
    beginEdit: [1, onRow((row) => row.press('F2', brief))],
    endEdit: [
      3,
      () =>
        ifThere(workbench.byId('queue-entry-input'), (input) =>
          input.press(oneOf(['Enter', 'Escape']), brief),
        ),
    ],
    remove: [
      1,
      onRow(async (row) => {
        const removeAndRead = (button: HTMLElement) => (
          button.click(),
          button.closest('[role=row]')!.textContent
        );
        const text = await row.getByTestId('queue-entry-remove').evaluate(removeAndRead, undefined, brief);
        for (const word of wordsIn(text)) deleted.add(word);
      }),
    ],
    switchSession: [
      1,
      async () => (sessions.length < 2 ? sessions.push(await show()) : show(oneOf(sessions))),
    ],
    hide: [
      0.4,
      async () => {
        await workbench.command('workbench.action.closeAuxiliaryBar');
        advanceModel();
        await workbench.openPanel();
      },
    ],
    reload: [0.4, () => workbench.reloadWebview()],
  };
  const names = Object.entries(gestures).flatMap(([name, [weight]]) => Array<string>(weight * 5).fill(name));

  async function wordsOf(sessionId: string): Promise<string[]> {
    const { view } = await postRaw(workbench, 'ready', {}, 'view');
    const texts = [await workbench.composer.inputValue()];
    for (const { messageId } of view.queue.items)
      texts.push((await postRaw(workbench, 'getMessage', { sessionId, messageId })).result.text);
    for (let page = view.entries; page.length > 0;) {
      texts.push(...page.filter(({ kind }) => kind === 'user').map(({ message }) => message.text));
      page = (await postRaw(workbench, 'getTranscript', { sessionId, before: page[0].index })).result;
    }
    return texts.flatMap(wordsIn);
  }

  const errorsBefore = loggedErrors();
  workbench.page.on('console', onConsole).on('pageerror', onPageError);
  model.respond((step) => steps.push(step));
  try {
    await type('Enter');
    while (done.length < count) {
      done.push(oneOf(names));
      await gestures[done.at(-1)!][1]();
      if (done.at(-1) === 'switchSession') await type('Enter');
    }
    await until(async () => {
      const found: string[] = [];
      for (const sessionId of sessions) {
        await show(sessionId);
        await workbench.command('tiller.stop');
        await expectIdle(workbench);
        found.push(...(await wordsOf(sessionId)));
      }
      const times = (word: string) => found.filter((other) => other === word).length;
      const wrong = typed.filter((word) => times(word) > 1 || (times(word) === 0 && !deleted.has(word)));
      const report = wrong.map((word) => `${word} ×${times(word)}`).join(', ');
      assert.equal(report, '', `Seed ${seed}: ${report} after ${done.join(' ')}`);
    });
    assert.deepEqual([...errors, ...loggedErrors().slice(errorsBefore.length)], []);
  } finally {
    workbench.page.off('console', onConsole).off('pageerror', onPageError);
  }
}
