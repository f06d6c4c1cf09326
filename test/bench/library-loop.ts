// The least that an agent loop on the provider library can do: no prompt, tool list, log, checks or panel.
// It is bundled, and run in the floor's extension host.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { streamSimple } from '@earendil-works/pi-ai/api/openai-completions';
import { normalizeContext } from '@earendil-works/pi-ai/utils/transcript';
import { Transport } from '../../src/models/http.ts';

export const rows: string[] = [];

export async function run(baseUrl: string, project: string, prompt: string): Promise<void> {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const model = { id: 'm', api: 'openai-completions', provider: 'scripted', baseUrl, input: ['text'], cost };
  const messages = [{ role: 'user', content: prompt }];
  for (;;) {
    // Tiller's way to the server, which is quicker than the editor's `fetch`.
    const { fetch } = new Transport({ headers: {}, signal: new AbortController().signal });
    const reply = await streamSimple(model, normalizeContext({ messages }), {
      apiKey: 'none',
      fetch,
    }).result();
    const call = reply.content.find(({ type }) => type === 'toolCall');
    if (call) {
      const content = [{ type: 'text', text: readFileSync(join(project, call.arguments.path), 'utf8') }];
      messages.push(reply, { role: 'toolResult', toolCallId: call.id, toolName: call.name, content });
    } else if (rows.length > 0) messages.push(reply, { role: 'user', content: rows.shift() });
    else return;
  }
}
