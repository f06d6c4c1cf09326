import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** Serves the scripted model that `modelNow` gives as the OpenAI Responses API, on loopback, for Codex. */
export async function serveResponses(modelNow) {
  const server = createServer(async (request, response) => {
    if (request.url !== '/v1/responses') return response.writeHead(404).end();
    const body = await json(request);
    // The adapter also asks the model for a title, with a schema. No scenario is about that.
    if (body.text?.format) return response.writeHead(400).end();
    await answer(modelNow(), body, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function answer(model, body, response) {
  const send = (type, fields) => {
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  };
  const abort = new AbortController();
  response.once('close', () => abort.abort());
  const message = { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', content: [] };
  const onDelta = (_type, delta) => {
    if (!response.headersSent) send('response.output_item.added', { item: message });
    send('response.output_text.delta', { item_id: message.id, delta });
  };

  const reply = await model.stream(
    { system: '', tools: [], messages: messagesOf(body.input) },
    { signal: abort.signal, onDelta },
  );
  if (reply.stop === 'aborted') return;
  if (reply.stop === 'error')
    return response.writeHead(400).end(JSON.stringify({ error: { message: reply.error.message } }));
  for (const part of reply.content) {
    const item =
      part.type === 'text'
        ? { ...message, content: [{ type: 'output_text', text: part.text }] }
        : callOf(part);
    send('response.output_item.done', { item });
  }
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  send('response.completed', { response: { id: `resp_${randomUUID()}`, usage } });
  response.end();
}

/** Codex has no `write_file`. It makes edits with a patch, which it picks out of a command. */
function callOf({ name, args }) {
  const lines = name === 'write_file' && args.content.trimEnd().replace(/^/gm, '+');
  const patch = `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${args.path}\n${lines}\n*** End Patch\nEND`;
  const call = lines ? { name: 'exec_command', args: { cmd: patch } } : { name, args };
  return {
    type: 'function_call',
    call_id: randomUUID(),
    name: call.name,
    arguments: JSON.stringify(call.args),
  };
}

/** Leaves out what Codex itself says in the user's role, such as its description of the environment. */
function messagesOf(input) {
  const say = (role, text, fields) => ({ role, content: [{ type: 'text', text }], ...fields });
  return input.flatMap((item) => {
    if (item.type === 'function_call')
      return {
        role: 'assistant',
        content: [{ type: 'call', id: item.call_id, name: item.name, args: JSON.parse(item.arguments) }],
      };
    if (item.type === 'function_call_output')
      return say('tool', JSON.stringify(item.output), { callId: item.call_id });
    if (item.role !== 'user' && item.role !== 'assistant') return [];
    return item.content.flatMap(({ text }) => (/^<(?!notice)/.test(text) ? [] : say(item.role, text)));
  });
}
