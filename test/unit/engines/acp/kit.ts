import assert from 'node:assert/strict';
import { openOutsideAgent } from '../../../support/scripted-agent-window.ts';
import { startAgent } from '../../../support/scripted-agent.ts';

export let agent;
export let window;

/** Gives each test of the enclosing suite a new scripted `agent`, and a `window` that uses it. */
export function useOutsideAgent() {
  beforeEach(async () => {
    agent = await startAgent();
    window = openOutsideAgent(agent);
  });
  afterEach(async () => {
    await window.dispose();
    await agent.close();
    assert.deepEqual(agent.faults, []);
  });
}

export const entries = (kind) => window.session.entries(0).filter((entry) => !kind || entry.kind === kind);
export const calls = () => entries('call').map(({ call }) => call);
export const notes = () => entries('note').map(({ text }) => text);
export const hold = () => window.session.queue().hold;
export const ending = () => entries('turn-end').at(-1).turn.ending;
export const card = () => window.until(() => window.session.status().cards[0]);
export const setMode = (mode) => window.call('configureSession', { mode });
export const logged = (type) =>
  window.session.records().flatMap(({ events }) => events.filter((event) => event.type === type));

export async function answer(decision, reason) {
  const { id, card: shown } = await card();
  await window.call('answerApproval', { cardId: id, decision, reason });
  return shown;
}

export async function complete(step) {
  step.reply('done');
  await window.idle();
  assert.deepEqual(ending(), { outcome: 'completed' });
}
