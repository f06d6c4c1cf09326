import type { AssistantPart } from '../protocol/events.ts';
import type { Usage } from '../protocol/turn.ts';
import type { InputPart, ModelMessage, ModelRequest } from './model.ts';

const bytesPerToken = 4;
const imageTokens = 1200;
/** What a call counts for in a reply's length, so that even empty calls can't come without end. */
export const callCharacters = 1000;
const estimates = new WeakMap<ModelMessage, number>();

/** For models that report no usage. */
export function estimateUsage({ system, tools, messages }: ModelRequest, reply: AssistantPart[]): Usage {
  let input = textTokens(system) + textTokens(JSON.stringify(tools));
  for (const message of messages) {
    let tokens = estimates.get(message);
    if (tokens === undefined) estimates.set(message, (tokens = contentTokens(message.content)));
    input += tokens;
  }
  return { input, output: contentTokens(reply), cacheRead: 0, cacheWrite: 0, cost: 0, estimated: true };
}

export function contentTokens(parts: readonly (InputPart | AssistantPart)[]): number {
  return parts.reduce((sum, part) => {
    if (part.type === 'image') return sum + imageTokens;
    return sum + textTokens(part.type === 'call' ? part.name + JSON.stringify(part.args) : part.text);
  }, 0);
}

/** Counting bytes keeps the estimate fair for scripts that take a token or so a character. */
export function textTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / bytesPerToken);
}
