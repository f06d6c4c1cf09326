// An agent accepts steering at once, but keeps it from its model until the next step, and a cancel can drop it.
// The protocol has no word for a step, so these find the boundaries in what the agent reports.
import type { SessionUpdate } from '@agentclientprotocol/sdk';

export interface Steps {
  /** Called when the agent accepts steering. What it returns says whether the model has had it since. */
  mark(): () => boolean;
  observe(update: SessionUpdate, cancelled: boolean): void;
  /** We have refused one of its calls. */
  refused?(): void;
}

/** Whether the model wrote this. */
export function isOutput({ sessionUpdate }: SessionUpdate): boolean {
  return ['agent_message_chunk', 'agent_thought_chunk', 'tool_call'].includes(sessionUpdate);
}

/** A step begins with words: the first after its calls have ended, or those of a new message. */
export class UsualSteps implements Steps {
  #begun = 0;
  /** Otherwise a request to the model may be on its way already, too soon for new steering. */
  #inSight = false;
  #messageId: string | null | undefined;
  readonly #openCalls = new Set<string>();

  mark(): () => boolean {
    const due = this.#begun + (this.#inSight ? 1 : 2);
    return () => this.#begun >= due;
  }

  observe(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (this.#openCalls.size > 0) return;
        if (!this.#inSight || update.messageId !== this.#messageId) this.#begun += 1;
        this.#messageId = update.messageId;
        this.#inSight = true;
        return;
      case 'tool_call':
      case 'tool_call_update':
        // A later call may be the next of the same step, so only the first counts.
        this.#begun ||= 1;
        if (update.status === 'completed' || update.status === 'failed')
          this.#openCalls.delete(update.toolCallId);
        else if (update.sessionUpdate === 'tool_call') this.#openCalls.add(update.toolCallId);
        this.#inSight = this.#openCalls.size > 0;
        return;
      default:
    }
  }
}

/** Codex ends every step with its usage, and then takes steering, unless a refusal has cancelled the response. */
export class CodexSteps implements Steps {
  #ended = 0;
  #refusal: 'in this step' | 'in the last step' | undefined;

  mark(): () => boolean {
    const ended = this.#ended;
    return () => this.#ended > ended;
  }

  refused(): void {
    this.#refusal = 'in this step';
  }

  observe(update: SessionUpdate, cancelled: boolean): void {
    if (update.sessionUpdate === 'usage_update' && !cancelled) {
      if (this.#refusal) this.#refusal = 'in the last step';
      else this.#ended += 1;
    } else if (isOutput(update) && this.#refusal === 'in the last step') {
      this.#refusal = undefined;
      this.#ended += 1;
    }
  }
}
