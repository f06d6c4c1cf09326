import { once } from 'node:events';
import { baseUrls, splitModelId } from '../../src/models/sources.ts';
import { providers } from '../../src/models/providers.ts';
import { accessHeaders, libraryApi } from '../../src/models/wire-formats.ts';
import { launchPi } from '../bench/pi.ts';
import type { Agent, Setup, Target } from './agent.ts';
import { startRelay } from './relay.ts';
import type { Entry } from './transcript.ts';

export async function startPi({ target, project, beforeRequest, record }: Setup): Promise<Agent> {
  const [provider, model] = splitModelId(target.id);
  const { baseUrl, api, headers, config } = await describe(target);
  const relay = await startRelay(baseUrl, { ...headers, ...accessHeaders(api, target.key) }, beforeRequest);
  const args = ['--model', model, '--thinking', 'off'];
  const { child, records, command } = launchPi(
    project,
    provider,
    { ...config, baseUrl: relay.baseUrl },
    args,
  );
  const exited = once(child, 'exit');
  records.on('message_end', ({ message }) => entriesOf(message).forEach(record));
  return {
    async run(prompt) {
      const done = Promise.all([once(records, 'agent_settled'), command('prompt', prompt)]);
      await Promise.race([done, exited.then(() => Promise.reject(new Error('pi exited during the task.')))]);
    },
    steer: (text) => command('steer', text),
    // pi may be closed before it answers.
    stop: () => command('abort').catch(() => {}),
    async close() {
      child.kill();
      await exited;
      relay.close();
    },
  };
}

/** Where the model is, and what pi must be told of it. It knows the providers' models already. */
async function describe({ id, endpoint }: Target) {
  if (endpoint) {
    const api = libraryApi[endpoint.api];
    // As Tiller does: local servers know only the older name of the output limit.
    const compat = api === 'openai-completions' ? { maxTokensField: 'max_tokens' } : undefined;
    return { baseUrl: baseUrls(endpoint)[0], api, config: { api, compat, models: endpoint.models } };
  }
  const [provider, model] = splitModelId(id);
  const specs = await providers.find(({ name }) => name === provider)?.models();
  const { baseUrl, api, headers } = specs.find((spec) => spec.id === model);
  return { baseUrl, api, headers };
}

function entriesOf({ role, content, isError, usage, stopReason, errorMessage }): Entry[] {
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  if (role === 'user') return [{ type: 'user', text }];
  if (role === 'toolResult') return [{ type: 'result', text, isError }];
  if (role !== 'assistant') return [];
  const calls = parts
    .filter(({ type }) => type === 'toolCall')
    .map(({ name, arguments: args }) => ({ name, args }));
  return [
    stopReason === 'error'
      ? { type: 'error', text: errorMessage }
      : { type: 'reply', text, calls, cut: stopReason === 'length' },
    { type: 'usage', input: usage.input + usage.cacheRead + usage.cacheWrite, output: usage.output },
  ];
}
