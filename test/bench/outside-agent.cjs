// The least that an outside agent can do: it passes each prompt to the model, and each delta back.
const { createInterface } = require('node:readline');
const { Readable } = require('node:stream');

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

const handlers = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {} }),
  'session/new': () => ({ sessionId: crypto.randomUUID() }),
  async 'session/prompt'({ sessionId, prompt }) {
    const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content: prompt }] });
    const response = await fetch(`${process.argv[2]}/chat/completions`, { method: 'POST', body });
    for await (const line of createInterface({ input: Readable.fromWeb(response.body) })) {
      const text = line.startsWith('data: {') && JSON.parse(line.slice(6)).choices[0]?.delta.content;
      const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
      if (text) send({ method: 'session/update', params: { sessionId, update } });
    }
    return { stopReason: 'end_turn' };
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) send({ id, result: (await handlers[method]?.(params)) ?? {} });
});
