// Two habits of codex-acp that would otherwise lose a message, or move the queue after a failure.
import type { InitializeResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { field, textField } from './fields.ts';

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
