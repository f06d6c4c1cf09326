import type { ContentChunk, PlanEntry, SessionUpdate, UsageUpdate } from '@agentclientprotocol/sdk';
import type { AssistantPart } from '../../protocol/events.ts';
import { shownOutputLength, type Todo } from '../../protocol/turn.ts';
import type { Agent } from './agent.ts';
import { blockText } from './call-view.ts';
import type { Calls } from './calls.ts';
import { field } from './dialects.ts';
import type { TurnContext } from './turn-context.ts';

const todoStatus: Record<PlanEntry['status'], Todo['status']> = {
  pending: 'pending',
  in_progress: 'active',
  completed: 'done',
};

/** Puts what an agent reports into the transcript, in the order that it came. */
export class Updates {
  readonly #context: TurnContext;
  readonly #agent: Agent;
  readonly #calls: Calls;
  #reply = { text: '', reasoning: '' };
  #messageId: ContentChunk['messageId'];
  #step: UsageUpdate | undefined;

  constructor(context: TurnContext, agent: Agent, calls: Calls) {
    this.#context = context;
    this.#agent = agent;
    this.#calls = calls;
  }

  apply(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.#stream('text', update);
      case 'agent_thought_chunk':
        return this.#stream('reasoning', update);
      case 'tool_call':
      case 'tool_call_update':
        if (!this.#calls.has(update.toolCallId)) this.endReply();
        this.#calls.update(update, update.sessionUpdate === 'tool_call');
        return;
      case 'plan': {
        const todos = update.entries.map(({ content, status }) => ({
          text: content,
          status: todoStatus[status],
        }));
        return this.#context.turn.record({ type: 'todos', todos });
      }
      case 'notice':
        return this.#note([update.title, update.description].filter(Boolean).join('\n'));
      case 'usage_update':
        this.endStep();
        this.#step = update;
        return;
      default:
    }
  }

  /** No `call` parts: the agent's calls have no results that another model could be shown. */
  endReply(cut = false): void {
    const { turn } = this.#context;
    const content = (['reasoning', 'text'] as const).flatMap((type): AssistantPart[] =>
      this.#reply[type] ? [{ type, text: this.#reply[type] }] : [],
    );
    this.#reply = { text: '', reasoning: '' };
    if (content.length > 0) turn.record({ type: 'assistant/message', model: turn.model, content, cut });
  }

  /** An agent reports its context and cost after each step. `tokens`, for all the steps, come with its answer. */
  endStep(tokens?: unknown): void {
    const step = this.#step;
    this.#step = undefined;
    if (!step && !tokens) return;
    const dollars = step?.cost?.currency === 'USD' ? step.cost.amount : this.#agent.cost;
    const count = (name: string) => Number(field(tokens, name)) || 0;
    const usage = {
      input: count('inputTokens'),
      output: count('outputTokens'),
      cacheRead: count('cachedReadTokens'),
      cacheWrite: count('cachedWriteTokens'),
      cost: Math.max(0, dollars - this.#agent.cost),
    };
    this.#agent.cost = dollars;
    const context = step?.size ? { used: step.used, size: step.size } : undefined;
    this.#context.turn.record({ type: 'usage', usage, context });
  }

  #stream(part: 'text' | 'reasoning', { content, messageId }: ContentChunk): void {
    const text = blockText(content);
    // An entry shows its reasoning above its text.
    if (this.#reply.text && (part === 'reasoning' || messageId !== this.#messageId)) this.endReply();
    this.#messageId = messageId;
    if (!this.#reply[part] && !text.trim()) return;
    this.#reply[part] += text;
    this.#context.turn.stream(part, text);
  }

  #note(text: string): void {
    if (this.#agent.noticed.has(text)) return;
    this.#agent.noticed.add(text);
    this.endReply();
    this.#context.turn.record({ type: 'note', text: text.slice(0, shownOutputLength) });
  }
}
