// What the protocol leaves to each agent: the shape of `_meta`, `rawInput`, `rawOutput` and an error's data, the
// meaning of its modes, and when it reads steering.
import type { InitializeResponse, LoadSessionResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Mode } from '../../protocol/settings.ts';
import type { AgentOffer } from '../../protocol/turn.ts';

export function field(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>)[name] : undefined;
}

/** The first of these fields that holds text. */
export function textField(value: unknown, ...names: string[]): string | undefined {
  return names.map((name) => field(value, name)).find((found) => typeof found === 'string');
}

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

// Two habits of codex-acp that would otherwise lose a message, or move the queue after a failure.

export function isCodex({ agentInfo }: InitializeResponse): boolean {
  return textField(agentInfo, 'name')?.endsWith('codex-acp') ?? false;
}

/** When its model fails, Codex prints the error and ends the response normally. Only this status says so. */
export function reportsFailure(update: SessionUpdate): boolean {
  return field(field(update._meta?.codex, 'threadStatus'), 'type') === 'systemError';
}

/**
 * Steering that Codex accepts during a step's calls waits there for the step to end, and a cancel drops it.
 * Refusing one of its calls usually cancels too. So it does not have that steering until its next step begins.
 */
export class CodexSteps {
  /** The step that is running has made a call. */
  isCalling = false;
  #refused = false;

  refused(): void {
    this.#refused = true;
  }

  /** Whether this update shows that the step with the calls is behind it. */
  hasMovedOn({ sessionUpdate }: SessionUpdate, cancelled: boolean): boolean {
    const wasCalling = this.isCalling;
    switch (sessionUpdate) {
      // Every step ends with its usage, a cancelled one too.
      case 'usage_update':
        this.isCalling = false;
        return !cancelled && !this.#refused;
      case 'tool_call':
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        this.isCalling ||= sessionUpdate === 'tool_call';
        this.#refused &&= wasCalling;
        return !wasCalling;
      default:
        return false;
    }
  }
}
