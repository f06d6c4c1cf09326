import { setImmediate } from 'node:timers/promises';
import type { Engine, EngineSession } from '../agent/engine.ts';
import type { Journal } from '../agent/journal.ts';
import type { AgentLoop } from '../agent/loop.ts';
import type { LogRecord, SessionEvent } from '../protocol/events.ts';
import type { AgentOffer } from '../protocol/turn.ts';
import type { SessionHost } from './host.ts';

const agentPrefix = 'agent/';
/** A long log is handed to a new engine in slices, so that the editor never waits for all of it. */
const recordsPerSlice = 500;

/** A session's engines, each made on first use: Tiller's own, and one for each outside agent. */
export class Engines {
  readonly #made = new Map<string | undefined, Promise<Engine>>();
  readonly #ready: Engine[] = [];
  readonly #offers = new Map<string | undefined, AgentOffer>();
  readonly #create: (agent: string | undefined) => Promise<Engine>;

  constructor(
    host: SessionHost,
    session: Pick<EngineSession, 'id' | 'blobs' | 'checkout'>,
    journal: Journal,
    loop: () => AgentLoop,
  ) {
    const { id, blobs, checkout } = session;
    this.#create = (agent) =>
      host.createEngine(
        {
          id,
          blobs,
          checkout,
          follow: (fold) => followLog(journal, fold),
          record: (...events) => journal.force(events),
          runningModel: () => loop().turn?.model,
          beginOwnTurn: (model, mode) => loop().beginOwnTurn(model, mode),
          offer: (offer) => {
            this.#offers.set(agent, offer);
            journal.publisher.publish({ kind: 'status' });
          },
        },
        agent,
      );
  }

  for(model: string): Promise<Engine> {
    const agent = agentOf(model);
    let engine = this.#made.get(agent);
    if (!engine) {
      engine = this.#create(agent);
      this.#made.set(agent, engine);
      engine.then(
        (ready) => this.#ready.push(ready),
        () => this.#made.delete(agent),
      );
    }
    return engine;
  }

  offerOf(model: string | undefined): AgentOffer | undefined {
    return this.#offers.get(agentOf(model));
  }

  /** Only Tiller's own engine has any. */
  get jobs(): Engine['jobs'] {
    return this.#ready.find((engine) => engine.jobs)?.jobs;
  }

  async dispose(): Promise<void> {
    await Promise.allSettled([...this.#made.values()].map(async (engine) => (await engine).dispose()));
  }
}

export function agentOf(model: string | undefined): string | undefined {
  return model?.startsWith(agentPrefix) ? model.slice(agentPrefix.length) : undefined;
}

async function followLog(journal: Journal, fold: (event: SessionEvent) => void): Promise<void> {
  const foldRecord = ({ events }: LogRecord) => events.forEach((event) => fold(event));
  const past = journal.records();
  let meanwhile: LogRecord[] | undefined = [];
  journal.follow((record) => (meanwhile ? meanwhile.push(record) : foldRecord(record)));
  let count = 0;
  for (const record of past) {
    foldRecord(record);
    if (++count % recordsPerSlice === 0) await setImmediate();
  }
  meanwhile.forEach(foldRecord);
  meanwhile = undefined;
}
