import type { EngineSession, Turn, TurnFailure } from '../../agent/engine.ts';
import type { Workspace } from '../../tools/workspace.ts';
import type { Agent } from './agent.ts';
import type { Files } from './files.ts';
import type { Memory } from './memory.ts';

/** What the parts of a turn share. */
export interface TurnContext {
  turn: Turn;
  session: EngineSession;
  workspace: Workspace;
  memory: Memory;
  files: Files;
  /** The running agent, started anew if it has ended or the context was cleared. */
  agent(): Promise<Agent>;
  /** The turn was cancelled and left the agent in doubt, so Send Now's turn must not follow unasked. */
  refuseNext(failure: TurnFailure): void;
}
