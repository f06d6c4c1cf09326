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
  finish: 8,
  slowWrites: 2,
  holdAdmission: 2,
  deliverNow: 1,
  mode: 1,
  resend: 1,
  disk: 1,
  crash: 2,
  cache: 2,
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
  pause: fc.nat(40),
});

const settle = 40;

/** Runs of actions that chance alone would seldom line up. What they leave open is still random. */
const scenes = [
  // A steer, a few microtasks either side of the turn's end.
  [
    { kind: 'resume', pause: settle },
    { kind: 'send', pause: settle },
    { kind: 'reply', n: 0 },
    { kind: 'steer' },
  ],
  // Send Now from a view that still shows the turn before.
  [
    { kind: 'queue' },
    { kind: 'queue' },
    { kind: 'queue', pause: settle },
    { kind: 'reply', n: 0 },
    { kind: 'sendNow' },
  ],
  // A crash in the middle of a transfer.
  [{ kind: 'queue' }, { kind: 'queue' }, { kind: 'disk' }, { kind: 'transfer' }, { kind: 'crash' }],
  // A steer while an edit waits for a language server.
  [
    { kind: 'slowWrites', n: 1 },
    { kind: 'send', pause: settle },
    { kind: 'reply', n: 4, pause: settle },
    { kind: 'steer' },
    { kind: 'release' },
  ],
  // An edit, and then Send Now before the check has run.
  [
    { kind: 'send', pause: settle },
    { kind: 'queue' },
    { kind: 'reply', n: 4, pause: settle },
    { kind: 'sendNow', pause: settle },
    { kind: 'reply', n: 0, pause: settle },
  ],
  // Calls that are deferred and then resumed.
  [
    { kind: 'send', pause: settle },
    { kind: 'steer' },
    { kind: 'reply', n: 5, pause: settle },
    { kind: 'reply', n: 7, pause: settle },
  ],
].map((steps) =>
  fc.tuple(...steps.map((step) => action.map((any) => ({ ...any, session: 0, inListener: false, ...step })))),
);

export function simulate({ seed, numRuns, ...options }) {
  const part = fc.oneof({ arbitrary: fc.tuple(action), weight: 40 }, ...scenes);
  const parts = fc.array(fc.noBias(part), { minLength: 1, maxLength: 50, size: 'max' });
  return fc.assert(
    fc.asyncProperty(parts, (list) => new World().run(list.flat())),
    { seed, numRuns, ...options },
  );
}
