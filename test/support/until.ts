import { setTimeout } from 'node:timers/promises';

export const patience = Number(process.env.TILLER_PATIENCE ?? 15_000);

/** Repeats assertions until they pass, for a state that has no event to wait on. */
export async function until<Result>(
  check: () => Result | Promise<Result>,
  timeout = patience,
): Promise<Result> {
  const deadline = performance.now() + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result === false) throw new Error(`Still false: ${String(check)}`);
      return result;
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await setTimeout(25);
    }
  }
}
