import assert from 'node:assert/strict';
import { queueScenarios } from '../../../scenarios/queue.ts';
import { openAgent } from '../../../support/agent.ts';
import { openOutsideAgent } from '../../../support/scripted-agent-window.ts';
import { claude, startAgent } from '../../../support/scripted-agent.ts';

describe('the queue, with Tiller’s own engine', () => queueScenarios(openAgent));

for (const [how, behaviour] of Object.entries({
  'takes steering': {},
  'takes no steering': { steering: false },
  'forgets a prompt that was cut, as Gemini CLI does': { name: 'gemini-cli', steering: false },
  'echoes steering, as Claude does': { name: claude },
})) {
  describe(`the queue, with an outside agent that ${how}`, () => {
    let agent;
    before(async () => (agent = await startAgent(behaviour)));
    afterEach(() => assert.deepEqual(agent.faults.splice(0), []));
    after(() => agent.close());
    queueScenarios((options) => openOutsideAgent(agent, options));
  });
}
