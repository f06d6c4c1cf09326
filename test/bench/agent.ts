import { setTimeout } from 'node:timers/promises';
import type { ModelServer } from '../support/model-server.ts';

/** What the workloads of the agent loop need, from Tiller and from pi alike. */
export interface Agent {
  model: ModelServer;
  project: string;
  tools: { read: string; run: string };
  newSession(): Promise<unknown>;
  /** `prompt` and `steer` return the time of the gesture. */
  prompt(text: string): Promise<number>;
  steer(text: string): Promise<number>;
  /** Resolves once the rows are accepted. */
  queue(texts: string[]): Promise<void>;
  idle(): Promise<unknown>;
}

/** Lets an agent finish the last sample's work, as it would while a person reads or types. */
export const rest = (milliseconds = 150) => setTimeout(milliseconds);

export const numbered = (count: number, label: string) =>
  Array.from({ length: count }, (_, index) => `${label} ${index}.`);

/** Large enough that no workload is compacted. */
export const benchModel = { models: [{ id: 'm', contextWindow: 4_000_000 }], record: false };

/** Answers whatever is still to come, until the agent is idle. */
export async function finish(agent: Agent): Promise<void> {
  agent.model.respond((step) => step.reply('Done.'));
  await agent.idle();
  agent.model.respond();
}
