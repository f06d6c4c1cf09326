import { openAgent } from './agent.ts';

/** `openAgent`, with an outside agent as its engine. `agent.entry` starts it, and it is given the window's model. */
export function openOutsideAgent(agent, { entry, ...options } = {}) {
  const agents = [{ ...agent.entry, ...entry }];
  const window = openAgent({
    ...options,
    settings: { model: `agent/${agent.entry.name}`, ...options.settings },
  });
  window.workspace.state.agents = agents;
  agent.model = window.model;
  return { ...window, agents };
}
