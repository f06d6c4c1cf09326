// The agent loop's own delays, between one reply's end and the next request.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Step } from '../support/model-server.ts';
import { writeFile } from '../support/profile.ts';
import { finish, rest, type Agent } from './agent.ts';
import { sample, type Figure } from './figures.ts';
import { pi, tiller } from './subjects.ts';

/** Ends the reply after a pause, as a real model would, and times the request that follows. */
async function advance(agent: Agent, step: Step, pause = 30): Promise<[next: Step, delay: number]> {
  if (pause) await rest(pause);
  const endedAt = performance.now();
  step.end();
  const next = await agent.model.next();
  return [next, next.receivedAt - endedAt];
}

async function againstPi(name: string, measure: (agent: Agent) => Promise<number[]>): Promise<Figure> {
  const baseline = { name: 'pi', samples: await measure(await pi()) };
  return { name, unit: 'ms', samples: await measure(await tiller()), baseline, target: { times: 0.5 } };
}

async function drainRows(agent: Agent): Promise<number[]> {
  await agent.newSession();
  await agent.prompt('Begin');
  let step = await agent.model.next();
  const rows = Array.from({ length: 10 }, (_, index) => `Row ${index}`);
  await agent.queue(rows);
  const delays: number[] = [];
  for (const row of rows) {
    const [next, delay] = await advance(agent, step.text('Done.'));
    assert.ok(next.newUserTexts.join().includes(row));
    delays.push(delay);
    step = next;
  }
  step.reply('Done.');
  await finish(agent);
  return delays;
}

export async function handOff(): Promise<Figure[]> {
  const measure = async (agent: Agent) => (await sample(5, () => drainRows(agent), 1)).flat();
  return [await againstPi("Reply's end to the next row's request", measure)];
}

let fileCount = 0;

/** One turn of reads, each of a new 2 KB file. Each request must hold the last one, unchanged, and the file. */
export async function readFiles(agent: Agent, count: number, pause?: number): Promise<number[]> {
  const names = Array.from({ length: count }, () => `notes/${++fileCount}.txt`);
  for (const name of names)
    writeFile(join(agent.project, name), `This is ${name}.`.padEnd(63).concat('\n').repeat(32));
  await agent.prompt('Read the notes');
  let step = await agent.model.next();
  const delays: number[] = [];
  for (const path of names) {
    const [next, delay] = await advance(agent, step.call(agent.tools.read, { path }), pause);
    assert.ok(next.results[0]?.includes(`This is ${path}.`));
    assert.deepEqual(next.body.messages.slice(0, step.body.messages.length), step.body.messages);
    assert.deepEqual(next.body.tools, step.body.tools);
    delays.push(delay);
    step = next;
  }
  step.reply('Done.');
  await finish(agent);
  return delays;
}

export async function growToThousandMessages(agent: Agent): Promise<void> {
  await agent.newSession();
  for (let turn = 0; turn < 5; turn++) await readFiles(agent, 99, 0);
}

export async function toolStep(): Promise<Figure[]> {
  async function short(agent: Agent): Promise<number[]> {
    const turns = await sample(10, async () => {
      await agent.newSession();
      return readFiles(agent, 7);
    });
    return turns.flatMap((delays) => delays.slice(2));
  }
  return [await againstPi('Tool step (a 2 KB read), 10 messages', short)];
}

export async function longToolStep(): Promise<Figure[]> {
  async function long(agent: Agent): Promise<number[]> {
    await growToThousandMessages(agent);
    return readFiles(agent, 40);
  }
  return [await againstPi('Tool step, 1,000 messages', long)];
}
