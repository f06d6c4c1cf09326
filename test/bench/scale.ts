// Long sessions, long queues, many sessions and many files.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { finish, rest } from './agent.ts';
import { frame, sample, type Figure } from './figures.ts';
import { floorClick } from './footprint.ts';
import type { TillerPanel } from './panel.ts';
import { tiller } from './subjects.ts';

const numbered = (count: number, label: string) =>
  Array.from({ length: count }, (_, index) => `${label} ${index}.`);

function promptAll({ workbench }: TillerPanel, sessionId: string, texts: string[], intent: string) {
  return workbench.evaluate(
    async ({ extensions }, prompts) => {
      for (const prompt of prompts) await extensions.getExtension('tiller.tiller')?.exports.prompt(prompt);
    },
    texts.map((text) => ({ sessionId, text, intent })),
  );
}

export async function longSession(): Promise<Figure[]> {
  const [baseline, panel] = [await floorClick(), await tiller()];
  const sessionId = await panel.shownSession();
  await panel.prompt('Keep going');
  // Steering gives many messages for each request, which makes the session quick to build.
  for (let round = 0; round < 200; round++) {
    const step = await panel.model.next();
    await promptAll(panel, sessionId, numbered(49, `Round ${round}, remark`), 'steer');
    step.reply(`Reply ${round}, with **emphasis** and \`code\`.`);
  }
  (await panel.model.next()).reply('The last reply.');
  await finish(panel);

  const samples = await sample(
    5,
    async () => {
      await panel.restart();
      const openedAt = await panel.open();
      await panel.workbench.panel.getByText('The last reply.').first().waitFor();
      return (await panel.probe.firstSeen('assistant-message')) - openedAt;
    },
    0,
  );
  return [
    {
      name: 'Opening a 10,000-message session in a new window',
      unit: 'ms',
      samples,
      baseline,
      target: { times: 2 },
    },
  ];
}

async function removeRows(panel: TillerPanel, rows: number): Promise<number[]> {
  const { workbench, probe } = panel;
  const sessionId = await panel.shownSession();
  await workbench.api('setAutoRun', { sessionId, enabled: false });
  await promptAll(panel, sessionId, numbered(rows, 'Row'), 'queue');
  const samples = await sample(15, async (index) => {
    await workbench.byId('queue-entry').first().hover();
    const remove = () => panel.click('queue-entry-remove');
    const goneAt = await probe.timeOfText('[data-testid=queue-entry]', `Row ${index + 1}.`, remove, 0);
    await promptAll(panel, sessionId, [`Row ${rows + index}.`], 'queue');
    return goneAt - (await probe.gestureTime());
  });
  await workbench.command('tiller.clearQueue');
  return samples;
}

export async function longQueue(): Promise<Figure[]> {
  const panel = await tiller();
  const baseline = { name: '10 rows', samples: await removeRows(panel, 10) };
  const samples = await removeRows(panel, 1000);
  return [{ name: 'Deleting one of 1,000 rows', unit: 'ms', samples, baseline, target: { plus: frame } }];
}

export async function manySessions(): Promise<Figure[]> {
  const [baseline, panel] = [await floorClick(), await tiller()];
  const { workbench } = panel;
  for (const text of numbered(1000, 'Errand')) {
    const { sessionId } = (await workbench.api('createSession', {})) as { sessionId: string };
    await promptAll(panel, sessionId, [text], 'send');
    const step = await panel.model.next();
    assert.ok(step.userTexts.join().includes(text));
    step.reply('Done.');
  }
  await panel.newSession();
  const samples = await sample(
    5,
    async () => {
      await panel.restart();
      await panel.open();
      let askedAt = 0;
      const listedAt = await panel.probe.timeOfText('body', 'Errand 999', () => {
        askedAt = performance.now();
        return workbench.command('tiller.switchSession');
      });
      await workbench.page.keyboard.press('Escape');
      return listedAt - askedAt;
    },
    0,
  );
  return [
    { name: 'Listing 1,000 sessions in a new window', unit: 'ms', samples, baseline, target: { times: 1 } },
  ];
}

export async function manyFiles(): Promise<Figure[]> {
  const [baseline, panel] = [await floorClick(), await tiller()];
  const { workbench } = panel;
  for (let index = 0; index < 100_000; index++)
    workbench.writeFile(`many/${index % 500}/zone${index}.qqq`, '');
  await panel.newSession();
  const samples = await sample(
    5,
    async () => {
      await panel.restart();
      await panel.open();
      await workbench.composer.fill('');
      await rest();
      const shownAt = await panel.probe.timeOfText('body', '.qqq', () =>
        workbench.composer.pressSequentially('@z'),
      );
      const typedAt = await panel.probe.gestureTime();
      await workbench.composer.fill('');
      return shownAt - typedAt;
    },
    0,
  );
  rmSync(join(panel.project, 'many'), { recursive: true });
  return [
    { name: 'First `@` completion over 100,000 files', unit: 'ms', samples, baseline, target: { times: 1 } },
  ];
}
