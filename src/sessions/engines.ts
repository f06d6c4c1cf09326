import type { Engine, EngineSession } from '../agent/engine.ts';
import type { SessionHost } from './host.ts';

const agentPrefix = 'agent/';

/** A session's engines, each made on first use: Tiller's own, and one for each outside agent. */
export class Engines {
  readonly #made = new Map<string | undefined, Promise<Engine>>();
  readonly #ready: Engine[] = [];
  readonly #host: SessionHost;
  readonly #session: (agent: string | undefined) => EngineSession;

  constructor(host: SessionHost, session: (agent: string | undefined) => EngineSession) {
    this.#host = host;
    this.#session = session;
  }

  for(model: string): Promise<Engine> {
    const agent = agentOf(model);
    let engine = this.#made.get(agent);
    if (!engine) {
      engine = this.#host.createEngine(this.#session(agent), agent);
      this.#made.set(agent, engine);
      engine.then(
        (ready) => this.#ready.push(ready),
        () => this.#made.delete(agent),
      );
    }
    return engine;
  }

  /** Only Tiller's own engine has any. */
  get jobs(): Engine['jobs'] {
    return this.#ready.find((engine) => engine.jobs)?.jobs;
  }

  get haveJobs(): boolean {
    return this.jobs?.areRunning ?? false;
  }

  async dispose(): Promise<void> {
    await Promise.allSettled([...this.#made.values()].map(async (engine) => (await engine).dispose()));
  }
}

export function agentOf(model: string | undefined): string | undefined {
  return model?.startsWith(agentPrefix) ? model.slice(agentPrefix.length) : undefined;
}
