// node test/kill/run.ts [kills]
import { killRounds } from './rounds.ts';

const kills = Number(process.argv[2] ?? 500);
console.log(`${kills} kills: all ${await killRounds(kills)} acknowledged messages were there, each once.`);
