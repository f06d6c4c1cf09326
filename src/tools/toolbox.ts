import type { Blobs } from '../log/blobs.ts';
import type { ToolSpec } from '../models/model.ts';
import type { EngineEvent, StoredImage, ToolCall } from '../protocol/events.ts';
import type { TurnId } from '../protocol/message.ts';
import type { Mode } from '../protocol/settings.ts';
import type { Answers, ApprovalCard, CallView, JobControl, Question } from '../protocol/turn.ts';

/** The tools of one session. The engine decides when a call runs; the toolbox decides if it may, and runs it. */
export interface Toolbox {
  /** Asked at the start of each turn, and quick. The list changes only when an MCP server came or went. */
  specs(): Promise<ToolSpec[]>;
  /** The system prompt's part about this project: folders, shell, instruction files, skills. */
  describeProject(): Promise<string>;
  /** Works for any call, an unknown or malformed one too. */
  describe(call: ToolCall): CallDescription;
  /**
   * Looks at one call, or at consecutive `edit` calls that are approved and run together, and changes nothing.
   * Never rejects: a call that can't run is allowed, and running it gives the error.
   */
  prepare(calls: ToolCall[]): Promise<PreparedCalls>;
  /** The model no longer has what it read, after a compaction or a cleared context. */
  forgetReads(): void;
  readonly jobs: JobControl;
  /** Ends the session's background jobs. */
  dispose(): Promise<void>;
}

export interface CallDescription extends Pick<CallView, 'kind' | 'title' | 'path' | 'line'> {
  /** `read` calls can run in parallel. `edit` and `change` are changes. */
  effect: 'read' | 'question' | 'edit' | 'change';
}

export type Permission =
  | { kind: 'allow' }
  /** `remember` keeps an "always allow". */
  | { kind: 'ask'; card: Omit<ApprovalCard, 'kind'>; remember?(): Promise<void> }
  /** `reason` is for the model. */
  | { kind: 'forbid'; reason: string };

export interface PreparedCalls {
  permission(mode: Mode): Permission;
  /** One outcome for each call, in order. Never rejects. After an abort it settles once the work has ended. */
  run(context: RunContext): Promise<ToolOutcome[]>;
}

export interface RunContext {
  turnId: TurnId;
  signal: AbortSignal;
  /** Clean text, as a command prints it. */
  onOutput(text: string): void;
  ask(questions: Question[]): Promise<Answers | undefined>;
  /** For `file/change` and `todos`. */
  record(...events: EngineEvent[]): void;
}

export interface ToolOutcome {
  status: 'done' | 'failed' | 'interrupted' | 'not-started';
  /** For the model, bounded. */
  text: string;
  images?: StoredImage[];
  /** For the panel: what to show in place of `text`, and an edit's hunks. The engine bounds both. */
  shown?: Pick<CallView, 'output' | 'diff' | 'line'>;
}

/** What a toolbox has of its session. */
export interface ToolSession {
  blobs: Blobs;
  /** For what happens between turns, such as a job's ending. */
  record(...events: EngineEvent[]): void;
}

export type CreateToolbox = (session: ToolSession) => Toolbox;
