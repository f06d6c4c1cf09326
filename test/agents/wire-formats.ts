// Serves a scripted model on loopback, in the three formats that the real agents speak.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';

/** `modelNow` gives the scripted model, and `callOf` turns a scenario's call into `[name, args]` of the agent's. */
export async function serveModel(wire, modelNow, callOf) {
  let failed;
  const server = createServer(async (request, response) => {
    const body = request.method === 'POST' ? await json(request) : {};
    const asked = wire.read(request.url, body);
    // Agents also ask for titles and the like, with no tools. No scenario is about that.
    if (!asked?.tools.length) return response.writeHead(400).end();
    const abort = new AbortController();
    response.once('close', () => abort.abort());
    const writer = wire.writer((event) => {
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    });
    const model = modelNow();
    // Claude tries a refused request again without some features. That fails too.
    const isRetry = failed?.model === model && isDeepStrictEqual(failed.messages, asked.messages);
    const options = { signal: abort.signal, onDelta: (_type, text) => writer.text(text) };
    const reply = isRetry ? failed.reply : await model.stream({ system: '', ...asked }, options);
    if (reply.stop === 'aborted') return;
    if (reply.stop === 'error') {
      failed = { model, messages: asked.messages, reply };
      const error = { type: 'invalid_request_error', code: 400, message: reply.error.message };
      if (response.headersSent) return response.end(writer.fail(error));
      return response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
    }
    writer.end(reply.content.filter(({ type }) => type === 'call').map(callOf));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

const say = (role, text, fields) => ({ role, content: [{ type: 'text', text }], ...fields });
const result = (callId, output) => say('tool', JSON.stringify(output), { callId });
const call = (id, name, args) => ({ role: 'assistant', content: [{ type: 'call', id, name, args }] });

/** Leaves out what an agent itself says in the user's role, and takes steering out of Claude's wrapper. */
function spoken(role, text = '') {
  if (role === 'assistant') return text ? say(role, text) : [];
  if (text.includes('<task-notification>')) return say('user', '<notice label="job ended">');
  const wrapped = /The user sent a new message while you were working:\n([^]*?)\n\nThis is how Claude/.exec(
    text,
  );
  if (wrapped) return wrapped[1].split(/\n(?=<notice)/).map((part) => say('user', part));
  if (role !== 'user' || /^\s*(<(?!notice)|\[Request interrupted|$)/.test(text)) return [];
  return say(role, text.trim());
}

/** One reply's text and calls are one message. */
function joined(messages) {
  return messages.reduce((all, message) => {
    if (message.role === 'assistant' && all.at(-1)?.role === 'assistant')
      all.at(-1).content.push(...message.content);
    else all.push(message);
    return all;
  }, []);
}

export const responses = {
  read(url, { model, tools = [], input, text }) {
    if (url !== '/v1/responses' || text?.format) return undefined;
    const messages = input.flatMap((item) => {
      if (item.type === 'function_call') return call(item.call_id, item.name, JSON.parse(item.arguments));
      if (item.type === 'function_call_output') return result(item.call_id, item.output);
      return (item.content ?? []).flatMap((part) => spoken(item.role, part.text));
    });
    // An MCP server's tools come in a namespace of their own.
    const named = tools.flatMap(
      (tool) => tool.tools?.map(({ name }) => ({ name: `${tool.name}/${name}` })) ?? tool,
    );
    return { model, tools: named, messages: joined(messages) };
  },
  writer(send) {
    const item = { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', content: [] };
    const done = (finished) => send({ type: 'response.output_item.done', item: finished });
    let text = '';
    return {
      fail: (error) =>
        send({ type: 'response.failed', response: { error: { ...error, code: 'invalid_prompt' } } }),
      text(delta) {
        if (!text) send({ type: 'response.output_item.added', item });
        text += delta;
        send({ type: 'response.output_text.delta', item_id: item.id, delta });
      },
      end(calls) {
        if (text) done({ ...item, content: [{ type: 'output_text', text }] });
        for (const [path, args] of calls) {
          const [name, namespace] = path.split('/').reverse();
          done({
            type: 'function_call',
            call_id: randomUUID(),
            name,
            namespace,
            arguments: JSON.stringify(args),
          });
        }
        const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
        send({ type: 'response.completed', response: { id: `resp_${randomUUID()}`, usage } });
      },
    };
  },
};

export const anthropic = {
  read(url, { model, tools = [], messages }) {
    if (!/^\/v1\/messages(\?|$)/.test(url)) return undefined;
    const read = messages.flatMap(({ role, content }) =>
      (typeof content === 'string' ? [{ text: content }] : content).flatMap((part) => {
        if (part.type === 'tool_use') return call(part.id, part.name, part.input);
        return part.type === 'tool_result' ? result(part.tool_use_id, part.content) : spoken(role, part.text);
      }),
    );
    return { model, tools, messages: joined(read) };
  },
  writer(send) {
    let index = -1;
    const usage = { input_tokens: 100, output_tokens: 10 };
    const delta = (fields) => send({ type: 'content_block_delta', index, delta: fields });
    const stop = () => index >= 0 && send({ type: 'content_block_stop', index });
    const start = (block) => {
      const message = { id: `msg_${randomUUID()}`, role: 'assistant', model: 'scripted', content: [], usage };
      if (index < 0) send({ type: 'message_start', message: { type: 'message', ...message } });
      stop();
      send({ type: 'content_block_start', index: ++index, content_block: block });
    };
    return {
      fail: (error) => send({ type: 'error', error }),
      text(text) {
        if (index < 0) start({ type: 'text', text: '' });
        delta({ type: 'text_delta', text });
      },
      end(calls) {
        for (const [name, args] of calls) {
          start({ type: 'tool_use', id: `toolu_${randomUUID()}`, name, input: {} });
          delta({ type: 'input_json_delta', partial_json: JSON.stringify(args) });
        }
        stop();
        const reason = calls.length > 0 ? 'tool_use' : 'end_turn';
        send({ type: 'message_delta', delta: { stop_reason: reason }, usage });
        send({ type: 'message_stop' });
      },
    };
  },
};

export const gemini = {
  read(url, { tools = [], contents }) {
    const model = /models\/(.*):streamGenerateContent/.exec(url)?.[1];
    if (!model) return undefined;
    const messages = contents.flatMap(({ role, parts }) =>
      parts.flatMap(({ text, functionCall: made, functionResponse: answered }) => {
        if (made) return call(made.id, made.name, made.args);
        if (answered) return result(answered.id, answered.response);
        return spoken(role === 'model' ? 'assistant' : role, text);
      }),
    );
    return {
      model,
      tools: tools.flatMap((tool) => tool.functionDeclarations ?? []),
      messages: joined(messages),
    };
  },
  writer(send) {
    const chunk = (parts, fields) => ({ candidates: [{ content: { role: 'model', parts }, ...fields }] });
    return {
      fail: (error) => send({ error }),
      text: (text) => send(chunk([{ text }])),
      end(calls) {
        const parts = calls.map(([name, args]) => ({ functionCall: { id: randomUUID(), name, args } }));
        const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
        send({ ...chunk(parts, { finishReason: 'STOP' }), usageMetadata });
      },
    };
  },
};
