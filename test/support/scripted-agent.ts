import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import { DirectModel } from './direct-model.ts';

const options = [
  { optionId: 'always', name: 'Always', kind: 'allow_always' },
  { optionId: 'yes', name: 'Yes', kind: 'allow_once' },
  { optionId: 'no', name: 'No', kind: 'reject_once' },
];
export const claude = '@agentclientprotocol/claude-agent-acp';
const modes = ['auto', 'default', 'plan'].map((id) => ({ id, name: id }));

/**
 * A small ACP agent on a scripted model, with one tool, `write_file`. Tiller starts it as a real process, which
 * passes its input and output on to here. `behaviour` can be changed as a test goes.
 */
export class ScriptedAgent {
  model = new DirectModel();
  /** Every start of the program, oldest first. */
  peers = [];
  /** Each session's messages, which outlast the process. */
  histories = new Map();
  /** What Tiller did that the protocol forbids. */
  faults = [];
  #server = createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => {});
    socket.once('data', (hello) => this.peers.push(new Peer(this, socket, JSON.parse(hello))));
  });

  /**
   * `on` replaces the handler of a method: `on: { 'session/new': (params, usual) => … }`. `name` is the real
   * agent that it claims to be.
   */
  constructor(behaviour) {
    this.behaviour = { steering: true, load: true, modes: true, ignoresCancel: false, on: {}, ...behaviour };
  }

  /** An entry for `tiller.agents`. */
  get entry() {
    const args = [
      join(import.meta.dirname, 'scripted-agent-process.cjs'),
      String(this.#server.address().port),
    ];
    return { name: 'scripted', command: process.execPath, args };
  }

  get peer() {
    return this.peers.at(-1);
  }

  async listen() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  async close() {
    for (const peer of this.peers) peer.crash();
    await once(this.#server.close(), 'close');
  }
}

export function startAgent(behaviour) {
  return new ScriptedAgent(behaviour).listen();
}

/** One process. While its model's step is held open, a test can speak for it. */
class Peer {
  modeId = 'auto';
  /** The methods that Tiller has called, in order. */
  methods = [];
  #owner;
  #socket;
  #client;
  #running;

  constructor(owner, socket, hello) {
    Object.assign(this, hello);
    this.#owner = owner;
    this.#socket = socket;
    const app = agent({ name: 'scripted' }).onNotification('session/cancel', () => {
      this.methods.push('session/cancel');
      if (!owner.behaviour.ignoresCancel) this.#running?.abort.abort();
    });
    for (const [method, usual] of Object.entries(this.#handlers())) {
      const handle = ({ params }) => {
        this.methods.push(method);
        const replacement = owner.behaviour.on[method];
        return replacement ? replacement(params, () => usual(params)) : usual(params);
      };
      if (method.startsWith('_') || method === 'session/set_model')
        app.onRequest(method, (params) => params, handle);
      else app.onRequest(method, handle);
    }
    socket.write('go\n');
    socket.once('close', () => this.#running?.abort.abort());
    this.#client = app.connect(ndJsonStream(Writable.toWeb(socket), Readable.toWeb(socket))).client;
  }

  update(sessionUpdate, fields) {
    const params = { sessionId: this.sessionId, update: { sessionUpdate, ...fields } };
    return this.#client.notify('session/update', params).catch(() => {});
  }

  request(method, params) {
    return this.#client.request(method, { sessionId: this.sessionId, ...params });
  }

  /** Resolves to the id of the chosen option, or `cancelled`. */
  async ask(toolCall, offered = options) {
    const { outcome } = await this.request('session/request_permission', {
      toolCall: { toolCallId: randomUUID(), ...toolCall },
      options: offered,
    });
    return outcome.optionId ?? outcome.outcome;
  }

  /** What Claude reports beside the protocol. */
  report(message) {
    return this.#client.notify('_claude/sdkMessage', { sessionId: this.sessionId, message }).catch(() => {});
  }

  print(text) {
    this.#socket.write(text);
  }

  crash() {
    this.#socket.end();
  }

  #handlers() {
    const { behaviour, histories } = this.#owner;
    const open = (sessionId) => {
      this.sessionId = sessionId;
      return behaviour.modes ? { modes: { currentModeId: this.modeId, availableModes: modes } } : {};
    };
    return {
      initialize: () => ({
        protocolVersion: PROTOCOL_VERSION,
        agentCapabilities: { loadSession: behaviour.load, promptCapabilities: { image: behaviour.images } },
        agentInfo: behaviour.name && { name: behaviour.name, version: '0.49.0' },
        _meta: { steering: { supported: behaviour.steering } },
      }),
      'session/new': () => {
        const sessionId = randomUUID();
        histories.set(sessionId, []);
        return { sessionId, ...open(sessionId) };
      },
      'session/load': async ({ sessionId }) => {
        if (!histories.has(sessionId)) throw RequestError.resourceNotFound(sessionId);
        const answer = open(sessionId);
        await this.update('agent_message_chunk', { content: { type: 'text', text: 'a replayed reply' } });
        return answer;
      },
      'session/set_mode': ({ modeId }) => {
        this.modeId = modeId;
        return {};
      },
      'session/set_model': () => Promise.reject(RequestError.invalidParams()),
      'session/set_config_option': () => Promise.reject(RequestError.invalidParams()),
      'session/prompt': async ({ prompt }) => {
        if (this.#running) this.#owner.faults.push('a second prompt while one was running');
        this.#running = { abort: new AbortController(), unread: [prompt] };
        return { stopReason: await this.#work(this.#running) };
      },
      '_session/steering': ({ prompt }) => {
        if (!behaviour.steering) this.#owner.faults.push('steering that it does not support');
        this.#running?.unread.push(prompt);
        return { outcome: this.#running ? 'injected' : 'promptRequired' };
      },
    };
  }

  /** Like the real ones, it reads steering only between steps, and drops what is unread when it is cancelled. */
  async #work({ abort: { signal }, unread }) {
    const history = this.#owner.histories.get(this.sessionId);
    const lengthBefore = history.length;
    let messageId;
    const onDelta = (type, text) =>
      this.update(type === 'text' ? 'agent_message_chunk' : 'agent_thought_chunk', {
        content: { type: 'text', text },
        messageId,
      });
    try {
      for (;;) {
        messageId = randomUUID();
        for (const content of unread.splice(0)) {
          history.push(...content.map((block) => ({ role: 'user', content: [block] })));
          if (this.#owner.behaviour.name === claude)
            void this.report({ type: 'user', isReplay: true, message: { content } });
        }
        const reply = await this.#owner.model.stream(
          { system: '', tools: [], messages: [...history] },
          { signal, onDelta },
        );
        const isCut = reply.stop === 'aborted' || reply.stop === 'error';
        const forgets = isCut && this.#owner.behaviour.name === 'gemini-cli';
        if (forgets) history.length = lengthBefore;
        if (reply.stop === 'error') throw RequestError.internalError({ details: reply.error.message });
        if (reply.content.length > 0 && !forgets) history.push({ role: 'assistant', content: reply.content });
        const calls = reply.content.filter(({ type }) => type === 'call');
        for (const call of calls) {
          const text = await this.#writeFile(call).catch((error) => error.message);
          history.push({ role: 'tool', callId: call.id, content: [{ type: 'text', text }] });
        }
        if (signal.aborted) return 'cancelled';
        if (reply.stop === 'length') return 'max_tokens';
        if (calls.length === 0 && unread.length === 0) return 'end_turn';
      }
    } finally {
      this.#running = undefined;
    }
  }

  async #writeFile({ id: toolCallId, args }) {
    const path = resolve(this.cwd, args.path);
    const content = [{ type: 'diff', path, oldText: args.oldText, newText: args.content }];
    await this.update('tool_call', { toolCallId, title: `Write ${args.path}`, kind: 'edit', content });
    let status = 'failed';
    try {
      if ((await this.ask({ toolCallId })) !== 'yes') return 'Rejected.';
      await this.request('fs/write_text_file', { path, content: args.content });
      status = 'completed';
      return 'Written.';
    } finally {
      await this.update('tool_call_update', { toolCallId, status });
    }
  }
}
