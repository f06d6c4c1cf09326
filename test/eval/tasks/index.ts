import { heldOut } from './held-out.ts';
import { tuning } from './tuning.ts';

export const tasks = [
  ...tuning.map((task) => ({ ...task, half: 'tuning' })),
  ...heldOut.map((task) => ({ ...task, half: 'held-out' })),
];
