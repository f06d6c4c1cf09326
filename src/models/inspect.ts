import type { Endpoint } from './endpoints.ts';
import { inspectLmStudio } from './lm-studio.ts';
import type { Inspection } from './local-server.ts';
import { inspectOllama } from './ollama.ts';

/** Asks the servers whose list of models leaves out the context's size. Gives `undefined` for any other. */
export async function inspectModel(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<Inspection | undefined> {
  return (await inspectOllama(endpoint, key, id)) ?? inspectLmStudio(endpoint, key, id);
}
