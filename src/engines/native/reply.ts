import { randomUUID } from 'node:crypto';
import type { Model, Reply } from '../../models/model.ts';
import type { AssistantPart, EngineEvent } from '../../protocol/events.ts';
import type { CallId } from '../../protocol/message.ts';
import type { History } from './history.ts';
import type { TurnContext } from './turn-context.ts';

/** Sends the history and shows the reply as it comes. Steering can close it early, which leaves it `aborted`. */
export async function streamReply({ turn, session, model, tools, history }: TurnContext): Promise<Reply> {
  const cut = new AbortController();
  const close = () => cut.abort();
  turn.signal.throwIfAborted();
  turn.signal.addEventListener('abort', close);
  const streaming = model.stream(history.request(tools, turn.thinking), {
    signal: cut.signal,
    onDelta: (field, text) => turn.stream(field, text),
  });
  const removals = [
    turn.onDeliverNow(close),
    turn.onChange(() => {
      if (turn.steeringPending && session.settings().cutReply) close();
    }),
  ];
  try {
    const reply = await streaming;
    return { ...reply, content: withUniqueIds(reply.content, history) };
  } finally {
    turn.signal.removeEventListener('abort', close);
    for (const remove of removals) remove();
  }
}

export function usageOf({ usage, stop }: Reply, model: Model): EngineEvent {
  if (stop === 'error' || stop === 'aborted') return { type: 'usage', usage };
  const used = usage.input + usage.cacheRead + usage.cacheWrite + usage.output;
  return { type: 'usage', usage, context: { used, size: model.contextWindow } };
}

/** Some servers give no ids, or number the calls of every reply from zero. */
function withUniqueIds(content: AssistantPart[], history: History): AssistantPart[] {
  const taken = new Set<CallId>();
  return content.map((part) => {
    if (part.type !== 'call') return part;
    let { id } = part;
    // Nine letters and digits is the one form that every provider accepts.
    while (!id || taken.has(id) || history.hasCall(id)) id = `c${randomUUID().slice(0, 8)}`;
    taken.add(id);
    return { ...part, id };
  });
}
