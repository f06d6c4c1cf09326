// What it costs to have the extension at all: start-up, memory and bytes.
import assert from 'node:assert/strict';
import { budgets, bundleSizes } from '../support/bundle-sizes.ts';
import { finish, rest, type Agent } from './agent.ts';
import { sampleByTurns, type Figure } from './figures.ts';
import { enterToRequest } from './gestures.ts';
import { growToThousandMessages } from './loop.ts';
import type { Panel } from './panel.ts';
import { floor, onDemand, pi, tiller } from './subjects.ts';

declare const MonacoPerformanceMarks: { getMarks(): { name: string; startTime: number }[] };

/** From the editor's own marks. Between loading the code and calling `activate`, it fetches the extension's state. */
async function activationTimes({ workbench, extensionId }: Panel) {
  const marks = await workbench.evaluate(() => MonacoPerformanceMarks.getMarks());
  function timeOf(event: string): number {
    const mark = marks.find(({ name }) => name === `code/extHost/${event}/${extensionId}`);
    assert.ok(mark, `The editor has no mark for ${event}`);
    return mark.startTime;
  }
  const activation = timeOf('didActivateExtension') - timeOf('willLoadExtensionCode');
  return { activation, own: activation - (timeOf('willActivateExtension') - timeOf('didLoadExtensionCode')) };
}

function hostMemory({ workbench }: Panel): Promise<number> {
  return workbench.evaluate(() => process.memoryUsage.rss() / 2 ** 20);
}

async function coldStart(panel: Panel) {
  await panel.newSession();
  await panel.restart();
  const openedAt = await panel.open();
  const click = (await panel.probe.firstSeen('composer-input')) - openedAt;
  assert.ok(await panel.workbench.composer.isEditable());
  await rest(2000);
  const memory = await hostMemory(panel);
  return { click, memory, ...(await activationTimes(panel)), enter: await enterToRequest(panel, 'Hello') };
}

const coldStarts = onDemand(async () => {
  const [ofFloor, ofTiller] = await sampleByTurns<Panel, Awaited<ReturnType<typeof coldStart>>>(
    15,
    [await floor(), await tiller()],
    coldStart,
    0,
  );
  return (key: keyof (typeof ofFloor)[number]) => ({
    samples: ofTiller.map((run) => run[key]),
    baseline: { name: 'floor', samples: ofFloor.map((run) => run[key]) },
  });
});

export async function floorClick() {
  return { ...(await coldStarts())('click').baseline, name: "floor's panel click" };
}

export async function startUp(): Promise<Figure[]> {
  const both = await coldStarts();
  return [
    { name: 'Activation', unit: 'ms', ...both('activation'), target: { times: 2 } },
    { name: 'Of that, loading the code and `activate`', unit: 'ms', samples: both('own').samples },
    { name: 'Panel click to typeable composer', unit: 'ms', ...both('click'), target: { times: 1.5 } },
    { name: "A window's first Enter to request", unit: 'ms', ...both('enter') },
    { name: 'Extension host memory, panel open', unit: 'MiB', ...both('memory'), target: { plus: 25 } },
  ];
}

export async function memory(): Promise<Figure[]> {
  const { baseline } = (await coldStarts())('memory');
  const panel = await tiller();
  await panel.newSession();
  await panel.restart();
  await panel.open();
  await growToThousandMessages(panel);
  await rest(2000);
  const samples = [await hostMemory(panel)];
  return [
    { name: 'Extension host memory, 1,000 messages', unit: 'MiB', samples, baseline, target: { plus: 60 } },
  ];
}

export async function sizes(): Promise<Figure[]> {
  const bytes = await bundleSizes();
  const figure = (name: string, key: keyof typeof budgets): Figure => ({
    name,
    unit: 'KiB',
    samples: [bytes[key] / 1024],
    target: { plus: budgets[key] / 1024 },
  });
  return [
    figure('Script loaded before the composer', 'composer'),
    figure('Host code loaded at activation', 'activation'),
    figure('VSIX', 'vsix'),
  ];
}

async function firstRequestSize(agent: Agent): Promise<number[]> {
  await agent.newSession();
  await agent.prompt('Hello');
  const step = await agent.model.next();
  assert.ok(step.system && step.toolNames.includes(agent.tools.read));
  step.reply('Hello.');
  await finish(agent);
  return [step.bytes / 1024];
}

export async function request(): Promise<Figure[]> {
  return [
    {
      name: 'First request (limit 9,000 bytes)',
      unit: 'KiB',
      samples: await firstRequestSize(await tiller()),
      target: { plus: 9000 / 1024 },
    },
    { name: "pi's first request", unit: 'KiB', samples: await firstRequestSize(await pi()) },
  ];
}
