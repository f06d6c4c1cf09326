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

/** The published pi coding agent, driven over its JSON lines. */
export async function startPi(): Promise<Agent & { close(): Promise<void> }> {
  const cli = join(cachedPackage('@earendil-works/pi-coding-agent', piVersion), 'dist/bundle/cli.js');
  const model = await startModel(benchModel);
  const [home, project] = [scratchFolder('pi-home'), scratchFolder('pi-project')];
  resetProject(project);
  const scripted = {
    baseUrl: model.baseUrl,
    api: 'openai-completions',
    apiKey: 'none',
    models: benchModel.models,
  };
  writeFile(join(home, '.pi/agent/models.json'), JSON.stringify({ providers: { scripted } }));
  const child = spawn(process.execPath, [cli, '--mode', 'rpc', '--provider', 'scripted', '--model', 'm'], {
    cwd: project,
    env: { ...cleanEnvironment(home), PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const records = new EventEmitter();
  createInterface({ input: child.stdout }).on('line', (line) => {
    // Only the records that are waited for are parsed, so that reading pi's events adds nothing to its times.
    const type = /"type":"(response|agent_settled)"/.exec(line.slice(0, 80))?.[1];
    if (type) records.emit(type, JSON.parse(line));
  });

  async function command(type: string, message?: string): Promise<number> {
    const answered = once(records, 'response', { signal: AbortSignal.timeout(60_000) });
    const time = performance.now();
    child.stdin.write(`${JSON.stringify({ type, message })}\n`);
    const [response] = await answered;
    assert.ok(response.success, response.error);
    return time;
  }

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
