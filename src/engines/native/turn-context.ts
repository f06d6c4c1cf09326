import type { EngineSession, Turn } from '../../agent/engine.ts';
import type { Model, ResolveModel, ToolSpec } from '../../models/model.ts';
import type { Toolbox } from '../../tools/toolbox.ts';
import type { History } from './history.ts';

/** What is looked up before a turn. */
export interface Admission {
  /** As the user chose it, and what that stands for. They change only when a failing model is replaced. */
  modelId: string;
  model: Model;
  tools: readonly ToolSpec[];
  project: string;
}

export interface TurnContext extends Admission {
  turn: Turn;
  session: EngineSession;
  history: History;
  toolbox: Toolbox;
  resolveModel: ResolveModel;
  /** Logs the running jobs, if they are not those logged last. */
  recordJobs(): void;
  minimumBackOffMs: number;
}
