// What the protocol leaves to each agent, and the habits of the agents that Tiller has been run against.
import type { InitializeResponse, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { CodexSteps, type Steps, UsualSteps } from './steps.ts';

export function field(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>)[name] : undefined;
}

/** The first of these fields that holds text. */
export function textField(value: unknown, ...names: string[]): string | undefined {
  return names.map((name) => field(value, name)).find((found) => typeof found === 'string');
}

export interface Dialect {
  /** Tells the model's steps apart during one response. Undefined if the agent echoes what its model is given. */
  steps?(): Steps;
  /** The `_meta` of a request for a session. */
  sessionMeta?: Record<string, unknown>;
  /** A version that takes steering, and the Node that it needs. */
  steersIn?: { version: string; node: number };
  /** Steering that it gets while it waits for a permission is kept until its response ends. */
  shelvesWhileAsking?: boolean;
  /**
   * It drops a prompt from its history, with all that followed, when it is cancelled outside a call or fails before
   * one. It reports a reply that it could not read as a normal end.
   */
  forgetsCutPrompts?: boolean;
  /** It does not ask about an MCP tool that makes changes, if its server calls them harmless. */
  trustsToolMarks?: boolean;
  /** It takes no error for "there is no such file". */
  missingFileIsEmpty?: boolean;
  /** What it sends as a write is a copy of one that it makes itself, without waiting for the answer. */
  writesItself?: boolean;
  /** These put what it sends in the usual form. */
  call?<Call extends ToolCallUpdate>(call: Call): Call;
  update?(update: SessionUpdate): SessionUpdate;
}

export const usualDialect: Dialect = { steps: () => new UsualSteps() };

const dialects: Record<string, Dialect> = {
  'codex-acp': { steps: () => new CodexSteps(), trustsToolMarks: true },
  'claude-agent-acp': {
    sessionMeta: {
      claudeCode: {
        emitRawSDKMessages: [
          { type: 'user', origin: 'human' },
          { type: 'result' },
          { type: 'system', subtype: 'session_state_changed' },
        ],
      },
    },
    steersIn: { version: '0.117', node: 22 },
    shelvesWhileAsking: true,
  },
  'gemini-cli': {
    ...usualDialect,
    forgetsCutPrompts: true,
    missingFileIsEmpty: true,
    call: geminiCall,
    update: geminiUpdate,
  },
  OpenCode: { ...usualDialect, writesItself: true },
};

export function dialectOf({ agentInfo }: InitializeResponse): Dialect {
  const name = textField(agentInfo, 'name')?.replace(/^@.*\//, '') ?? '';
  return Object.hasOwn(dialects, name) ? dialects[name]! : usualDialect;
}

/** When its model fails, Codex prints the error and ends the response normally. Only this status says so. */
export function reportsFailure(update: SessionUpdate): boolean {
  return field(field(update._meta?.codex, 'threadStatus'), 'type') === 'systemError';
}

/** What Claude reports beside the protocol: that its model was given a message, and whether it is at work. */
export type Progress =
  | { kind: 'echo'; firstText: string | undefined }
  | { kind: 'running' | 'finished' | 'failed' | 'idle' };

export function claudeProgress(message: unknown): Progress | undefined {
  switch (field(message, 'type')) {
    case 'user': {
      if (!field(message, 'isReplay')) return undefined;
      const content = field(field(message, 'message'), 'content');
      const blocks: unknown[] = Array.isArray(content) ? content : [{ text: content }];
      return { kind: 'echo', firstText: blocks.flatMap((block) => textField(block, 'text') ?? [])[0] };
    }
    case 'result':
      // One with no steps stands in for work that is still to come.
      if (field(message, 'num_turns') === 0) return undefined;
      return { kind: field(message, 'is_error') ? 'failed' : 'finished' };
    case 'system':
      return { kind: field(message, 'state') === 'idle' ? 'idle' : 'running' };
    default:
      return undefined;
  }
}

/** The model writes the folder and the description. With a `]` in either, neither can be told, and the call asks. */
const geminiFolder = /^\[(?:in|current working directory) ([^\]]+)\](?: \([^\]]*\))?(?: \[background\])?$/;

/** Gemini CLI sends no `rawInput`. A command's title is the command, and its text names the folder. */
function geminiCall<Call extends ToolCallUpdate>(call: Call): Call {
  const [first] = call.content ?? [];
  if (call.kind !== 'execute' || call.status !== 'pending' || first?.type !== 'content') return call;
  const cwd = geminiFolder.exec(textField(first.content, 'text') ?? '')?.[1];
  return cwd && call.title ? { rawInput: { command: call.title, cwd }, ...call } : call;
}

/** It reports a new mode as a piece of the reply. */
function geminiUpdate(update: SessionUpdate): SessionUpdate {
  if (update.sessionUpdate !== 'agent_message_chunk') return update;
  const currentModeId = /^\[MODE_UPDATE\] (\w+)$/.exec(textField(update.content, 'text') ?? '')?.[1];
  return currentModeId ? { sessionUpdate: 'current_mode_update', currentModeId } : update;
}
