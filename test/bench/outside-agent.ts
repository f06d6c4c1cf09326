// The times include those of the agent in outside-agent.cjs, which makes one `fetch` for each prompt.
import { join } from 'node:path';
import { markdown } from './content.ts';
import { atTwoSizes, sample, type Figure } from './figures.ts';
import { enterToRequest } from './gestures.ts';
import { drainRows } from './loop.ts';
import { streamText } from './streaming.ts';
import { tiller } from './subjects.ts';

export async function outsideAgent(): Promise<Figure[]> {
  const panel = await tiller();
  const args = [join(import.meta.dirname, 'outside-agent.cjs'), panel.model.baseUrl];
  const agents = [{ name: 'relay', command: process.execPath, args }];
  await panel.workbench.setSettings({ 'tiller.agents': agents, 'tiller.model': 'agent/relay' });
  await panel.newSession();
  const enters = await sample(15, (index) => enterToRequest(panel, `Prompt ${index}.`));
  const handOffs = await sample(2, () => drainRows(panel), 0);
  const replies = await atTwoSizes({ '40 KB': 40_000, '400 KB': 400_000 }, async (bytes) => ({
    'Outside agent, last chunk visible after': [await streamText(panel, markdown(bytes))],
  }));
  await panel.workbench.restoreSettings();
  return [
    { name: 'Outside agent, Enter to request', unit: 'ms', samples: enters },
    { name: "Outside agent, reply's end to the next row's request", unit: 'ms', samples: handOffs.flat() },
    ...replies,
  ];
}
