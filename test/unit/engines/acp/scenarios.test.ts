import assert from 'node:assert/strict';
import { queueScenarios } from '../../../scenarios/queue.ts';
import { openAgent } from '../../../support/agent.ts';
import { openOutsideAgent } from '../../../support/scripted-agent-window.ts';
import { startAgent } from '../../../support/scripted-agent.ts';

describe('the queue, with Tiller’s own engine', () => queueScenarios(openAgent));

for (const steering of [true, false]) {
  describe(`the queue, with an outside agent that takes ${steering ? '' : 'no '}steering`, () => {
    let agent;
    before(async () => (agent = await startAgent({ steering })));
    afterEach(() => assert.deepEqual(agent.faults.splice(0), []));
    after(() => agent.close());
    queueScenarios((options) => openOutsideAgent(agent, options));
  });
}
