import type { EngineSession, Turn } from '../../agent/engine.ts';
import type { Model, ToolSpec } from '../../models/model.ts';
import type { Toolbox } from '../../tools/toolbox.ts';
import type { History } from './history.ts';

/** What is looked up before a turn, and stays the same through it. */
export interface Admission {
  model: Model;
  tools: readonly ToolSpec[];
  project: string;
}

export interface TurnContext extends Admission {
  turn: Turn;
  session: EngineSession;
  history: History;
  toolbox: Toolbox;
  minimumBackOffMs: number;
}
