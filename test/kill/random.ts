import { hash } from 'node:crypto';

/** Returns a function that gives a whole number below its argument, the same ones for the same seed. */
export function seededRandom(seed) {
  let drawn = 0;
  return (limit) => hash('sha256', `${seed}:${drawn++}`, 'buffer').readUInt32BE() % limit;
}
