import type { Engine, EngineSession } from '../../agent/engine.ts';
import type { ResolveModel, ToolSpec } from '../../models/model.ts';
import type { CreateToolbox } from '../../tools/toolbox.ts';
import { resumeCalls } from './calls/deferred.ts';
import { History } from './history.ts';
import { Reports } from './notices.ts';
import { modelFailure } from './retries.ts';
import { Steps } from './steps.ts';
import type { Admission } from './turn-context.ts';

interface Parts {
  resolveModel: ResolveModel;
  createToolbox: CreateToolbox;
  /** The wait before a first retry. */
  minimumBackOffMs?: number;
}

/** Tiller's own engine: it talks to a model and runs the calls that the model asks for. */
export function createNativeEngine(
  session: EngineSession,
  { resolveModel, createToolbox, minimumBackOffMs = 1000 }: Parts,
): Engine {
  const history = new History(session.blobs);
  session.follow((event) => history.apply(event));
  const reports = new Reports(session);
  const toolbox = createToolbox({ blobs: session.blobs, record: (...events) => reports.record(...events) });
  let offered: { specs?: ToolSpec[]; tools: ToolSpec[] } = { tools: [] };
  let admission: Admission | undefined;

  return {
    async admit(modelId, signal) {
      const [resolved, specs, project] = await Promise.all([
        resolveModel(modelId),
        toolbox.specs(),
        toolbox.describeProject(),
      ]);
      signal.throwIfAborted();
      if ('error' in resolved) throw modelFailure(resolved.error);
      // A model caches the tools' encoding by the list's identity.
      if (specs !== offered.specs) offered = { specs, tools: [...specs, resumeCalls] };
      admission = { model: resolved.model, tools: offered.tools, project };
    },
    start(turn) {
      if (!admission) throw new Error('A turn was started before it was admitted.');
      return new Steps({ ...admission, turn, session, history, toolbox, reports, minimumBackOffMs });
    },
    jobs: toolbox.jobs,
    dispose: () => toolbox.dispose(),
  };
}
