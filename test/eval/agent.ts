import type { Endpoint } from '../../src/models/sources.ts';
import type { Task } from './task.ts';
import type { Entry } from './transcript.ts';

/** The model that both agents use. */
export interface Target {
  /** `<endpoint or provider>/<model id>` */
  id: string;
  endpoint?: Endpoint;
  key?: string;
}

export interface Setup {
  target: Target;
  project: string;
  /** Awaited before each request goes to the model. On `false`, the request is not made. */
  beforeRequest: () => Promise<boolean>;
  record: (entry: Entry) => void;
}

/** One agent, with a new session in the project. */
export interface Agent {
  /** Resolves when the agent has come to rest. */
  run(prompt: string): Promise<void>;
  /** Resolves when the agent has accepted the message. */
  steer(text: string): Promise<unknown>;
  stop(): Promise<unknown>;
  close(): Promise<void>;
}

/** Every solution needs a call and so a second request, by which time an agent is usually about to edit. */
const steeredRequest = 2;
const timeLimitMs = 15 * 60_000;

export async function attempt(
  start: (setup: Setup) => Promise<Agent>,
  task: Task,
  { target, project, maxRequests }: { target: Target; project: string; maxRequests: number },
) {
  const entries: Entry[] = [];
  let requests = 0;
  let stoppedBy: string | undefined;
  const stop = (limit: string) => {
    stoppedBy ??= limit;
    void agent.stop();
  };
  const agent = await start({
    target,
    project,
    record: (entry) => stoppedBy || entries.push(entry),
    async beforeRequest() {
      if (requests === maxRequests) {
        stop('request limit');
        return false;
      }
      // The request is already made up, so to the agent the steer comes while the model writes this reply.
      if (++requests === steeredRequest && task.steer) await agent.steer(task.steer.text);
      return true;
    },
  });
  const timer = setTimeout(stop, timeLimitMs, 'time limit');
  try {
    await agent.run(task.prompt);
  } finally {
    clearTimeout(timer);
    await agent.close();
  }
  return { entries, requests, stoppedBy };
}
