// What reads a whole session: opening it, scrolling back, export, fork and compaction.
import assert from 'node:assert/strict';
import { finish, rest } from './agent.ts';
import { atTwoSizes, sample, type Figure } from './figures.ts';
import { floorClick } from './footprint.ts';
import { enterToRequest } from './gestures.ts';
import { readFiles } from './loop.ts';
import type { TillerPanel } from './panel.ts';
import { tiller } from './subjects.ts';
import { workThrough } from './work.ts';

const made = new Map<number, string>();

/** Shows the session of this many messages, which the workloads share. */
async function showSession(panel: TillerPanel, messages: number): Promise<string> {
  let sessionId = made.get(messages);
  if (!sessionId) {
    made.set(messages, (sessionId = await panel.sessionFrom('createSession')));
    await workThrough(panel, sessionId, messages / 4);
  }
  await panel.workbench.command('tiller.focus', sessionId);
  await panel.workbench.panel
    .getByText(`Reply ${messages / 4} of`)
    .first()
    .waitFor();
  await rest(500);
  return sessionId;
}

export async function longSession(): Promise<Figure[]> {
  const [baseline, panel] = [await floorClick(), await tiller()];
  await showSession(panel, 10_000);
  const open = async () => {
    await panel.restart();
    const openedAt = await panel.open();
    await panel.workbench.panel.getByText('Reply 2500 of').first().waitFor();
    return (await panel.probe.firstSeen('assistant-message')) - openedAt;
  };
  const samples = await sample(7, open, 0);
  // Apart, since watching the host takes time from the opening.
  const block = async () => {
    await panel.restart();
    const longestBlock = await panel.watchHost();
    await panel.open();
    await rest(1000);
    return longestBlock();
  };
  const name = 'Opening a 10,000-message session in a new window';
  return [
    { name, unit: 'ms', samples, baseline, target: { times: 2 } },
    { name: "After that, the host's longest block", unit: 'ms', samples: await sample(3, block, 0) },
  ];
}

async function exportSession({ workbench }: TillerPanel, turns: number): Promise<number> {
  const { time, text } = await workbench.evaluate(async ({ commands, window }) => {
    const start = performance.now();
    await commands.executeCommand('tiller.exportSession');
    return { time: performance.now() - start, text: window.activeTextEditor?.document.getText() ?? '' };
  });
  assert.ok(text.includes('Reply 1 of') && text.includes(`Reply ${turns} of`));
  await workbench.command('workbench.action.revertAndCloseActiveEditor');
  return time;
}

async function forkAtLastPrompt(panel: TillerPanel, turns: number): Promise<number> {
  const { workbench } = panel;
  const bubble = workbench.byId('user-message').last();
  await bubble.hover();
  const fork = () => panel.click(bubble.getByRole('button', { name: 'Fork' }));
  const time = await panel.timeToText('[data-testid=composer-input]', `file ${turns} of`, fork);
  await workbench.composer.fill('');
  return time;
}

export async function history(): Promise<Figure[]> {
  const panel = await tiller();
  return atTwoSizes({ '1,000 messages': 1000, '10,000 messages': 10_000 }, async (messages) => {
    const inSession = (measure: (panel: TillerPanel, turns: number) => Promise<number>) =>
      sample(5, () => showSession(panel, messages).then(() => measure(panel, messages / 4)), 1);
    const [exports, forks] = [await inSession(exportSession), await inSession(forkAtLastPrompt)];
    // In the last fork, which leaves the shared session as it is.
    const enters = await sample(15, (index) => enterToRequest(panel, `Prompt ${index}.`));
    return { 'Export to an editor': exports, 'Fork, from the click': forks, 'Enter to request': enters };
  });
}

export async function compaction(): Promise<Figure[]> {
  const panel = await tiller();
  return atTwoSizes({ '100 messages': 100, '1,000 messages': 1000 }, async (messages) => {
    const runs = await sample(
      3,
      async () => {
        await panel.newSession();
        for (let done = 0; done < messages; done += 100) await readFiles(panel, 49, 0);
        const pressedAt = await panel.prompt('/compact now');
        const step = await panel.model.next();
        assert.equal(step.userTexts.join().match(/\[result of read_file\]/g)?.length, messages * 0.49);
        const shown = await panel.timeToText('body', 'Context compacted', () => {
          const endedAt = performance.now();
          step.reply('A summary of the notes.');
          return endedAt;
        });
        await finish(panel);
        return { asked: step.receivedAt - pressedAt, shown };
      },
      0,
    );
    return {
      '`/compact` to its request': runs.map((run) => run.asked),
      "The summary's end to its marker": runs.map((run) => run.shown),
    };
  });
}
