import type { SessionEvent } from '../../protocol/events.ts';
import type { UserMessage } from '../../protocol/message.ts';
import type { TurnEnding } from '../../protocol/turn.ts';
import { noticeText } from '../message-text.ts';

/** What the log says of one agent's part in a session. The conversation itself is the agent's to keep. */
export class Memory {
  /** The agent's own id for the conversation. */
  sessionId: string | undefined;
  /** There are replies since the context was last cleared. */
  hasHistory = false;
  /** The last of them is another model's. */
  missedTurns = false;
  /** The messages of the last prompt's work, and whether this agent has shown that it got them. */
  task: { messages: UserMessage[]; begun: boolean } = { messages: [], begun: false };
  lastEnding: TurnEnding | undefined;
  /** Logged, and not yet sent. */
  notices: string[] = [];
  readonly #name: string;

  constructor(name: string) {
    this.#name = name;
  }

  apply(event: SessionEvent): void {
    switch (event.type) {
      case 'agent/session':
        if (event.agent === this.#name) this.sessionId = event.agentSessionId;
        break;
      case 'context/clear':
        this.sessionId = undefined;
        this.hasHistory = this.missedTurns = false;
        this.notices = [];
        break;
      case 'turn/start':
        if (event.trigger !== 'continue') this.task = { messages: [], begun: false };
        break;
      case 'turn/end':
        this.lastEnding = event.ending;
        break;
      case 'user/message':
      case 'steering/message':
        this.task.messages.push(event.message);
        break;
      case 'assistant/partial':
      case 'call/update':
        this.hasHistory = this.task.begun = true;
        break;
      case 'assistant/message':
        this.hasHistory = true;
        this.missedTurns = event.model !== `agent/${this.#name}`;
        this.notices = [];
        break;
      case 'notice':
        this.notices.push(noticeText(event.label, event.text));
        break;
      default:
    }
  }
}
