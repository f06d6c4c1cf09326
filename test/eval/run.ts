// Gives the same small tasks to Tiller and to pi, on one real model. See docs/eval.md.
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { scratchFolder } from '../../scripts/paths.ts';
import { installPi } from '../bench/pi.ts';
import { endpointModels } from '../support/models.ts';
import { cleanEnvironment, writeFile } from '../support/profile.ts';
import { attempt, type Target } from './agent.ts';
import { startPi } from './pi.ts';
import { header, line, totals, type Row } from './table.ts';
import { isSolved, layOut, requirePython } from './task.ts';
import { tasks } from './tasks/index.ts';
import { startTiller } from './tiller.ts';
import { count, render } from './transcript.ts';

const agents = { pi: startPi, tiller: startTiller };

const usage = `Usage: TILLER_API_KEY=… npm run eval -- <provider>/<model> [options]
       npm run eval -- <model> --base-url <url> [--api openai-chat|openai-responses|anthropic|gemini] [options]
Options: --half tuning|held-out  --task <name>  --agent tiller|pi  --transcripts <folder>
         --max-requests <number>  --max-tokens <number> (with --base-url)
The model's commands run unasked, with your rights.`;

function refuse(reason: string): never {
  console.error(`${reason}\n\n${usage}`);
  process.exit(2);
}

function readArguments() {
  const names = ['base-url', 'api', 'half', 'task', 'agent', 'transcripts', 'max-requests', 'max-tokens'];
  const options = Object.fromEntries(names.map((name) => [name, { type: 'string' } as const]));
  try {
    return parseArgs({ allowPositionals: true, options });
  } catch (error) {
    refuse(error.message);
  }
}

const { values, positionals } = readArguments();

function numberOption(name: string, fallback: number): number {
  const number = Number(values[name] ?? fallback);
  return Number.isInteger(number) && number > 0
    ? number
    : refuse(`--${name} must be a whole number above 0.`);
}

/** Those of `known` that the option picks: all, without it. */
function picked(name: string, known: string[]): string[] {
  if (values[name] === undefined) return known;
  return known.includes(values[name])
    ? [values[name]]
    : refuse(`--${name} must be one of ${known.join(', ')}.`);
}

if (positionals.length !== 1) refuse('Name one model.');
const [model] = positionals;
const baseUrl = values['base-url'];
if (!baseUrl && values['max-tokens']) refuse('--max-tokens needs --base-url.');
const maxRequests = numberOption('max-requests', 8);
const models = [{ id: model, maxTokens: numberOption('max-tokens', 512) }];
const target: Target = {
  id: baseUrl ? `endpoint/${model}` : model,
  endpoint: baseUrl ? { name: 'endpoint', api: values.api ?? 'openai-chat', baseUrl, models } : undefined,
  key: process.env.TILLER_API_KEY?.trim(),
};
const halves = picked('half', ['tuning', 'held-out']);
const inHalves = tasks.filter(({ half }) => halves.includes(half));
const names = picked(
  'task',
  inHalves.map(({ name }) => name),
);
const chosen = inHalves.filter(({ name }) => names.includes(name));
const chosenAgents = picked('agent', Object.keys(agents));
const transcripts = values.transcripts && resolve(process.env.INIT_CWD ?? '', values.transcripts);

const found = await endpointModels(target.endpoint ? [target.endpoint] : [], target.key)(target.id);
if ('error' in found) refuse(found.error.message);
if (chosenAgents.includes('pi')) installPi();

// Tiller's commands inherit this process's environment.
const clean = cleanEnvironment(scratchFolder('home'));
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, clean);
if (chosen.some(({ language }) => language === 'python')) requirePython();
// Exiting removes the scratch folders.
process.once('SIGINT', () => process.exit(130));

// Both prompts name the folder. With one for all tasks, and one agent at a time, a server's cache stays of use.
const project = join(scratchFolder('eval'), 'project');
const rows: Row[] = [];
console.log(header);
for (const agent of chosenAgents) {
  for (const task of chosen) {
    layOut(project, task.files);
    const { entries, requests, stoppedBy } = await attempt(agents[agent], task, {
      target,
      project,
      maxRequests,
    });
    const error = entries.findLast(({ type }) => type === 'error')?.text;
    // A refused key or a missing model is no score.
    if (error && !entries.some(({ type }) => type === 'reply')) {
      console.error(`${agent} got no reply from the model: ${error}`);
      process.exit(1);
    }
    const counts = { tasks: 1, solved: Number(isSolved(task, project)), requests, ...count(entries) };
    const row = { agent, half: task.half, task: task.name, counts, note: stoppedBy ?? error };
    rows.push(row);
    console.log(line(row));
    if (transcripts) writeFile(join(transcripts, task.half, `${task.name}.${agent}.txt`), render(entries));
  }
}
console.log(['', header, ...totals(rows).map(line)].join('\n'));
