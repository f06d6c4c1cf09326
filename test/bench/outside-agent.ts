// An outside agent: a real process, whose answers come from here.
import assert from 'node:assert/strict';
import { startAgent } from '../support/scripted-agent.ts';
import { numbered, rest } from './agent.ts';
import { markdown } from './content.ts';
import { atTwoSizes, sample, type Figure } from './figures.ts';
import { pace, timeChunk } from './streaming.ts';
import { tiller } from './subjects.ts';

export async function outsideAgent(): Promise<Figure[]> {
  const [panel, agent] = [await tiller(), await startAgent({})];
  const { workbench } = panel;
  await workbench.setSettings({ 'tiller.agents': [agent.entry], 'tiller.model': 'agent/scripted' });
  /** The step that carries `text`, and when it came. Asked for before the gesture, to be timed as it comes. */
  async function arrival(text: string) {
    const step = await agent.model.next();
    const at = performance.now();
    assert.ok(step.userTexts.at(-1)?.includes(text));
    return { step, at };
  }
  async function enter(text: string) {
    const [{ step, at }, pressedAt] = await Promise.all([arrival(text), panel.prompt(text)]);
    return { step, time: at - pressedAt };
  }

  await panel.newSession();
  const enters = await sample(20, async (index) => {
    const { step, time } = await enter(`Prompt ${index}.`);
    step.reply('Done.');
    await panel.idle();
    return time;
  });

  let { step } = await enter('Begin');
  const rows = numbered(20, 'Row');
  await panel.queue(rows);
  const handOffs: number[] = [];
  for (const row of rows) {
    step.text('Done.');
    await rest(30);
    const endedAt = performance.now();
    step.end();
    const next = await arrival(row);
    handOffs.push(next.at - endedAt);
    step = next.step;
  }
  step.reply('Done.');
  await panel.idle();

  const replies = await atTwoSizes({ '40 KB': 40_000, '400 KB': 400_000 }, async (bytes) => ({
    'Outside agent, last chunk visible after': await sample(
      3,
      async () => {
        await panel.newSession();
        const { step } = await enter('Talk');
        await pace(`${markdown(bytes)}\n\n`, (delta) => step.text(delta), 1024, 5000);
        const lag = await timeChunk(panel, 'Finis', () => step.text('Finis'));
        step.end();
        await panel.idle();
        return lag;
      },
      0,
    ),
  }));
  await workbench.restoreSettings();
  await agent.close();
  return [
    { name: 'Outside agent, Enter to its prompt', unit: 'ms', samples: enters },
    { name: "Outside agent, a turn's end to the next row's prompt", unit: 'ms', samples: handOffs },
    ...replies,
  ];
}
