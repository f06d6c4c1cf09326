import * as fc from 'fast-check';
import { gestures } from './gestures.ts';
import { World } from './world.ts';

const weights = {
  ...Object.fromEntries(Object.keys(gestures).map((kind) => [kind, 1])),
  send: 5,
  queue: 8,
  steer: 6,
  reply: 20,
  steerRow: 3,
  sendNow: 3,
  setAutoRun: 3,
  resume: 3,
  stop: 2,
  continueTurn: 3,
  answer: 4,
  release: 6,
  holdAdmission: 2,
  deliverNow: 1,
  mode: 1,
  resend: 1,
  disk: 1,
  crash: 2,
};

const weighted = (pairs) =>
  fc.oneof(...pairs.map(([value, weight]) => ({ arbitrary: fc.constant(value), weight })));
const sometimes = (value, usually, oneIn) =>
  weighted([
    [usually, oneIn - 1],
    [value, 1],
  ]);

const action = fc.record({
  kind: weighted(Object.entries(weights)),
  session: sometimes(1, 0, 6),
  n: fc.nat(419),
  stale: fc.oneof(fc.constant(0), fc.nat(3)),
  inListener: sometimes(true, false, 8),
  /** How far the loop gets before the next action: from nowhere to a whole turn of the event loop. */
  pause: fc.nat(7),
});

export function simulate({ seed, numRuns, ...options }) {
  const actions = fc.array(fc.noBias(action), { minLength: 1, maxLength: 60, size: 'max' });
  return fc.assert(
    fc.asyncProperty(actions, (list) => new World().run(list)),
    { seed, numRuns, ...options },
  );
}
