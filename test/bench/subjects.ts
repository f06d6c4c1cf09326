import { startLibrary } from './library.ts';
import { startFloor, startTiller } from './panel.ts';
import { startPi } from './pi.ts';

/** Does the work on the first call, and shares its result with the later ones. */
export function onDemand<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => (result ??= work());
}

const started: { close(): Promise<void> }[] = [];

function subject<Subject extends (typeof started)[number]>(start: () => Promise<Subject>) {
  return onDemand(async () => {
    const running = await start();
    started.push(running);
    return running;
  });
}

export const tiller = subject(startTiller);
export const floor = subject(startFloor);
export const pi = subject(startPi);
export const library = onDemand(async () => startLibrary(await floor()));

export async function closeSubjects(): Promise<void> {
  for (const running of started) await running.close();
}
