import type { LoadSessionResponse } from '@agentclientprotocol/sdk';
import type { Mode } from '../../protocol/settings.ts';
import type { AgentOffer } from '../../protocol/turn.ts';

/** An agent's own modes. With `configId` they are one of its options, and are set as such. */
export interface AgentModes extends Pick<AgentOffer, 'modes' | 'modeId'> {
  configId?: string;
}

// The protocol gives modes no meaning, so these are the ids that agents use, the best first.
const readOnly = ['plan', 'read-only'];
const asking = ['default', 'read-only', 'build'];

export function readModes({ modes, configOptions }: LoadSessionResponse): AgentModes {
  if (modes)
    return { modes: modes.availableModes.map(({ id, name }) => ({ id, name })), modeId: modes.currentModeId };
  const option = configOptions?.find(({ category }) => category === 'mode');
  if (option?.type !== 'select') return { modes: [] };
  const choices = option.options.flatMap((choice) => ('group' in choice ? choice.options : choice));
  return {
    modes: choices.map(({ value, name }) => ({ id: value, name })),
    modeId: option.currentValue,
    configId: option.id,
  };
}

/**
 * The agent's mode for a mode of ours: one in which it asks, so that our policy decides. The user's own
 * choice stands, unless it would let the agent make changes that `plan` or `ask` rule out.
 */
export function agentModeFor(mode: Mode, { modes }: AgentModes, chosen?: string): string | undefined {
  const fitting = mode === 'plan' ? [...readOnly, 'default'] : asking;
  const stands = chosen && (mode === 'edit' || mode === 'full' || readOnly.includes(chosen));
  return [...(stands ? [chosen] : []), ...fitting].find((id) => modes.some((offered) => offered.id === id));
}
