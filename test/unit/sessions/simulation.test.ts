import { simulate } from '../../simulation/property.ts';

describe('random gestures, replies, failures and crashes', () => {
  it('never lose, repeat or reorder a message, start a change past a steer, or move the queue wrongly', () =>
    simulate({ seed: 1, numRuns: 600 })).timeout(120_000);
});
