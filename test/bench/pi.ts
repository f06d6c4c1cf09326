import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { cachedPackage } from '../../scripts/npm.ts';
import { scratchFolder } from '../../scripts/paths.ts';
import { startModel } from '../support/model-server.ts';
import { cleanEnvironment, resetProject, writeFile } from '../support/profile.ts';
import { benchModel, rest, type Agent } from './agent.ts';

export const piVersion = '1.11.0';

export const installPi = () => cachedPackage('@earendil-works/pi-coding-agent', piVersion);

/** Starts the published pi coding agent in `project`, with a home of its own and this one model provider. */
export function launchPi(project: string, provider: string, config: object, args: string[]) {
  const cli = join(installPi(), 'dist/bundle/cli.js');
  const home = scratchFolder('pi-home');
  const providers = { [provider]: { apiKey: 'none', ...config } };
  writeFile(join(home, '.pi/agent/models.json'), JSON.stringify({ providers }));
  const child = spawn(process.execPath, [cli, '--mode', 'rpc', '--provider', provider, ...args], {
    cwd: project,
    env: { ...cleanEnvironment(home), PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const records = new EventEmitter();
  createInterface({ input: child.stdout }).on('line', (line) => {
    // Only the records that are waited for are parsed, so that reading pi's events adds nothing to its times.
    const type = /"type":"(\w+)"/.exec(line.slice(0, 80))?.[1];
    if (type && records.listenerCount(type) > 0) records.emit(type, JSON.parse(line));
  });

  /** Resolves, once pi has accepted the command, to when it was sent. */
  async function command(type: string, message?: string): Promise<number> {
    const answered = once(records, 'response', { signal: AbortSignal.timeout(60_000) });
    const time = performance.now();
    child.stdin.write(`${JSON.stringify({ type, message })}\n`);
    const [response] = await answered;
    assert.ok(response.success, response.error);
    return time;
  }

  return { child, records, command };
}

/** pi on the benchmark's scripted model. */
export async function startPi(): Promise<Agent & { close(): Promise<void> }> {
  const model = await startModel(benchModel);
  const project = scratchFolder('pi-project');
  resetProject(project);
  const scripted = { baseUrl: model.baseUrl, api: 'openai-completions', models: benchModel.models };
  const { child, records, command } = launchPi(project, 'scripted', scripted, ['--model', 'm']);

  let settled: Promise<unknown> = Promise.resolve();
  return {
    model,
    project,
    tools: { read: 'read', run: 'bash' },
    newSession: () => command('new_session'),
    async prompt(text) {
      await rest();
      settled = once(records, 'agent_settled');
      return command('prompt', text);
    },
    steer: (text) => rest().then(() => command('steer', text)),
    async queue(texts) {
      for (const text of texts) await command('follow_up', text);
    },
    idle: () => settled,
    async close() {
      child.kill();
      await model.close();
    },
  };
}
