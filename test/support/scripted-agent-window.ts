import { createAcpEngine } from '../../src/engines/acp/engine.ts';
import { openAgent } from './agent.ts';
import { folderWorkspace } from './workspace.ts';

/** `openAgent`, with an outside agent as its engine. `agent.entry` starts it, and it is given the window's model. */
export function openOutsideAgent(agent, { entry, ...options } = {}) {
  const agents = [{ ...agent.entry, ...entry }];
  const window = openAgent({
    createEngine: async (session, name) =>
      createAcpEngine(session, { name, agents: () => agents, workspace }),
    ...options,
    settings: { model: `agent/${agent.entry.name}`, ...options.settings },
  });
  const workspace = folderWorkspace(window.project);
  agent.model = window.model;
  return { ...window, agents, workspace };
}
