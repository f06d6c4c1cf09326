import type { Model } from './model.ts';
import { ReplyText } from './reply-text.ts';

/** Adds what every model needs, whether it is behind HTTP or is the editor's. */
export function withSafeguards(model: Model): Model {
  return {
    id: model.id,
    contextWindow: model.contextWindow,
    async stream(request, { signal, onDelta }) {
      const text = new ReplyText(request.tools, onDelta);
      const reply = await model.stream(request, {
        signal,
        onDelta: (field, delta) => (field === 'text' ? text.push(delta) : onDelta(field, delta)),
      });
      return { ...reply, content: text.finish(reply.content, reply.stop === 'end') };
    },
  };
}
