import type { TurnContext } from '../turn-context.ts';

/** Whether pending steering keeps changes from starting, and gets past a running command. */
export function isSteered({ turn, session }: TurnContext): boolean {
  return turn.steeringPending && !turn.signal.aborted && session.settings().deferChanges;
}

/** Waits for `work`, or until `interrupts` holds, which counts once `graceMs` have passed. The work goes on. */
export async function unless<Value>(
  { turn }: TurnContext,
  interrupts: () => boolean,
  work: Promise<Value>,
  graceMs = 0,
): Promise<Value | undefined> {
  const interrupted = Promise.withResolvers<undefined>();
  let inGrace = graceMs > 0;
  const check = () => {
    if (!inGrace && interrupts()) interrupted.resolve(undefined);
  };
  const timer = setTimeout(() => {
    inGrace = false;
    check();
  }, graceMs);
  const stopListening = turn.onChange(check);
  check();
  try {
    return await Promise.race([work, interrupted.promise]);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}
