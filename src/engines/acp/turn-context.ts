import type { ContentBlock } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { EngineSession, Turn, TurnFailure } from '../../agent/engine.ts';
import type { SessionEvent } from '../../protocol/events.ts';
import type { TurnId, UserMessage } from '../../protocol/message.ts';
import type { Mode } from '../../protocol/settings.ts';
import type { AgentOption, TurnEnding } from '../../protocol/turn.ts';
import type { ToolHost } from '../../tools/host.ts';
import { inputParts } from '../message-text.ts';
import type { Agent } from './agent.ts';

/** A notice that the agent has not had. Unless it `lasts`, it is about this turn and ends with it. */
export interface Untold {
  text: string;
  lasts?: boolean;
}

/** What the parts of a turn share. */
export interface TurnContext {
  turn: Turn;
  session: EngineSession;
  host: ToolHost;
  memory: Memory;
  untold: Untold[];
  /** The running agent, started anew if it has ended or the context was cleared. */
  agent(): Promise<Agent>;
  /** The turn was cancelled and left the agent in doubt, so Send Now's turn must not follow unasked. */
  refuseNext(failure: TurnFailure): void;
}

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
  /** Messages that the agent has dropped from its history. */
  forgotten: UserMessage[] = [];
  lastEnding: TurnEnding | undefined;
  /** The running turn, or else the last, with its row's own mode. */
  lastTurn: { turnId: TurnId; mode?: Mode } | undefined;
  /** What the user has chosen from the agent's options. */
  readonly choices: Partial<Record<AgentOption['category'], string>> = {};
  readonly #name: string;
  /** A turn that is refused never replaces the task, which Continue may still need. */
  #isNewTask = false;

  constructor(name: string) {
    this.#name = name;
  }

  apply(event: SessionEvent): void {
    switch (event.type) {
      case 'agent/session':
        if (event.agent === this.#name) this.sessionId = event.agentSessionId;
        break;
      case 'agent/choice':
        if (event.agent === this.#name) this.choices[event.category] = event.value;
        break;
      case 'agent/forgot':
        if (event.agent === this.#name) this.forgotten = event.messages;
        break;
      case 'context/clear':
        this.forgotten = [];
        this.sessionId = undefined;
        this.hasHistory = this.missedTurns = false;
        break;
      case 'turn/start':
        this.#isNewTask = event.trigger !== 'continue' && event.trigger !== 'agent';
        this.lastTurn = { turnId: event.turnId, mode: event.mode };
        break;
      case 'turn/end':
        this.lastEnding = event.ending;
        break;
      case 'user/message':
      case 'steering/message':
        if (this.#isNewTask) this.task = { messages: [], begun: false };
        this.#isNewTask = false;
        this.task.messages.push(event.message);
        break;
      case 'assistant/partial':
      case 'call/update':
        this.hasHistory = this.task.begun = true;
        break;
      case 'assistant/message':
        this.hasHistory = true;
        this.missedTurns = event.model !== `agent/${this.#name}`;
        break;
      default:
    }
  }
}

export function isCommand(message: UserMessage | undefined): boolean {
  return message?.text.trimStart().startsWith('/') ?? false;
}

/** The messages come first: an agent looks for its slash commands at the very start. */
export function promptOf(
  { session, turn }: TurnContext,
  agent: Agent,
  messages: readonly UserMessage[],
  notices: string[],
): ContentBlock[] {
  const parts = messages.flatMap((message) => inputParts(message, session.blobs));
  if (!agent.takesImages && parts.some(({ type }) => type === 'image'))
    turn.record({ type: 'note', text: t('This agent takes no images, so they were left out.') });
  return [
    ...parts.map((part): ContentBlock => {
      if (part.type === 'text') return { type: 'text', text: part.text };
      if (agent.takesImages) return { type: 'image', mimeType: part.mimeType, data: part.base64 };
      return { type: 'text', text: '[An image was left out.]' };
    }),
    ...notices.map((text): ContentBlock => ({ type: 'text', text })),
  ];
}
