import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { agent, complete, useOutsideAgent, window } from './kit.ts';

const examples = [
  { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'a' }, messageId: 'm' },
  { sessionUpdate: 'agent_thought_chunk', content: { type: 'resource', resource: { uri: 'a', text: 'a' } } },
  {
    sessionUpdate: 'tool_call',
    toolCallId: 'c',
    title: 'a',
    kind: 'read',
    locations: [{ path: 'a', line: 1 }],
  },
  { sessionUpdate: 'tool_call', toolCallId: 'd', title: 'a', kind: 'execute', rawInput: { command: 'a' } },
  {
    sessionUpdate: 'tool_call_update',
    toolCallId: 'c',
    kind: 'edit',
    content: [{ type: 'diff', path: 'a', oldText: 'a', newText: 'b' }],
  },
  {
    sessionUpdate: 'tool_call_update',
    toolCallId: 'd',
    status: 'completed',
    rawOutput: { output: 'a' },
    _meta: { terminal_output: { data: 'a' } },
  },
  { sessionUpdate: 'plan', entries: [{ content: 'a', status: 'pending', priority: 'low' }] },
  { sessionUpdate: 'usage_update', used: 1, size: 2, cost: { amount: 1, currency: 'USD' } },
  { sessionUpdate: 'available_commands_update', availableCommands: [{ name: 'a', description: 'a' }] },
  { sessionUpdate: 'current_mode_update', currentModeId: 'default' },
];
const odd = fc.constantFrom(
  undefined,
  null,
  '',
  '\0',
  '\ud800',
  '__proto__',
  -1,
  0.5,
  1e308,
  true,
  [],
  [null],
  {},
);

/** The value, with now and then a part of it swapped for something odd. */
function spoilt(value) {
  const fields = () =>
    Object.fromEntries(Object.entries(value).map(([name, field]) => [name, spoilt(field)]));
  const same = Array.isArray(value)
    ? fc.tuple(...value.map(spoilt))
    : typeof value === 'object'
      ? fc.record(fields())
      : fc.constant(value);
  return fc.oneof({ arbitrary: same, weight: 6 }, { arbitrary: odd, weight: 1 });
}

describe('an outside agent’s lines, on seeded random input', () => {
  useOutsideAgent();
  // The library prints each update that it refuses.
  const { error } = console;
  before(() => (console.error = () => {}));
  after(() => (console.error = error));

  it('do not fail the turn when an update has odd fields, wherever the lines are cut', async () => {
    const step = await window.start('task');
    const { peer } = agent;
    const updates = await fc.sample(fc.oneof(...examples.map(spoilt)), { seed: 1, numRuns: 600 });
    const text = updates
      .map((update) => ({
        jsonrpc: '2.0',
        method: 'session/update',
        params: { sessionId: peer.sessionId, update },
      }))
      .map((message, index) => JSON.stringify(message) + ['\n', '\r\n', '\n\n'][index % 3])
      .join('');
    for (const piece of text.match(/[^]{1,97}/g)) peer.print(piece);
    await complete(step);
    const { usage } = window.session.status();
    assert.ok(usage.requests > 0 && Number.isFinite(usage.cost), JSON.stringify(usage));
  });
});
