/** A message of an OpenAI chat completions request. */
export interface WireMessage {
  role: 'system' | 'developer' | 'user' | 'assistant' | 'tool';
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export function textOf({ content }: WireMessage): string {
  if (typeof content === 'string') return content;
  return (content ?? []).flatMap((part) => part.text ?? []).join('\n');
}

export function isSystem({ role }: WireMessage): boolean {
  return role === 'system' || role === 'developer';
}

function isEmpty(message: WireMessage): boolean {
  const hasImage = Array.isArray(message.content) && message.content.some((part) => part.type !== 'text');
  return !textOf(message).trim() && !hasImage && !message.tool_calls?.length;
}

/** Why a provider would refuse this history, if it would. `alternate` adds the rule of strict chat templates. */
export function findFault(messages: WireMessage[], alternate: boolean): string | undefined {
  const unanswered = new Set<string>();
  let previous: WireMessage['role'] | undefined;
  for (const [index, message] of messages.entries()) {
    if (isEmpty(message)) return `message ${index} (${message.role}) is empty`;
    if (message.role === 'tool') {
      if (!unanswered.delete(message.tool_call_id ?? ''))
        return `message ${index} is a result without a call`;
    } else if (unanswered.size > 0) {
      break;
    } else if (alternate && (message.role === previous || (message.role === 'user' && previous === 'tool'))) {
      return `message ${index} (${message.role}) follows a ${previous} message`;
    }
    for (const { id } of message.tool_calls ?? []) {
      if (!id || unanswered.has(id)) return `message ${index} has a missing or repeated call id`;
      unanswered.add(id);
    }
    previous = message.role;
  }
  if (unanswered.size > 0) return `no result follows call ${[...unanswered].join(', ')}`;
  if (previous !== 'user' && previous !== 'tool') return `the history ends on ${previous ?? 'no'} message`;
  return undefined;
}
