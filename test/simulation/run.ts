// node test/simulation/run.ts [sequences] [seed]
import { counts } from './counts.ts';
import { simulate } from './property.ts';

const [numRuns = 100_000, seed = Date.now()] = process.argv.slice(2).map(Number);
await simulate({ seed, numRuns });
console.log(`${numRuns} sequences held, from seed ${seed}.`, counts);
