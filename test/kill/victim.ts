// Sends, steers, stops and transfers as fast as it can, and prints each message once it is acknowledged.
import { writeSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { rowsOf } from '../../src/protocol/queue.ts';
import { openAgent } from '../support/agent.ts';
import { seededRandom } from './random.ts';

const [root, project, round, ...ids] = process.argv.slice(2);
const below = seededRandom(Number(round));
const agent = openAgent({ root, project });
const sessions = ids.map((id) => agent.sessions.create(id));

agent.model.respond(async (step) => {
  step.text('Working. ');
  for (let waits = below(4); waits > 0; waits--) await setImmediate();
  if (below(3) === 0) step.call('write_file', { path: `${round}-${below(1e6)}.txt`, content: 'x' });
  step.end();
});

for (let sent = 0; ; sent++) {
  const [session, other] = below(3) === 0 ? sessions.toReversed() : sessions;
  const queue = session.queue();
  const rows = rowsOf(queue);
  const itemId = rows[below(rows.length)]?.id;
  const call = (name, params) => agent.call(name, { sessionId: session.id, ...params });
  const text = `#${round}.${sent}#${' padding'.repeat(below(20) === 0 ? 5000 : 0)}`;
  const prompt = (intent) => async () => {
    await call('prompt', { text, intent });
    writeSync(1, `#${round}.${sent}#\n`);
  };
  const acts = [
    prompt('send'),
    prompt('queue'),
    prompt('steer'),
    () => call('updateQueue', { itemId, action: { kind: 'steer' } }),
    () => call('sendNow', { itemId, turnId: queue.turnId }),
    () => call('stop'),
    () => call('resume'),
    () => call('resume'),
    () => call('transferQueue', { toSessionId: other.id }),
  ];
  // A refusal is an ordinary answer here: the row has gone, or the window has closed.
  await acts[below(acts.length)]().catch(() => {});
  await setImmediate();
}
