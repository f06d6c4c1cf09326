import type { ToolSpec } from '../../../models/model.ts';
import type { ToolCall } from '../../../protocol/events.ts';
import type { CallId } from '../../../protocol/message.ts';
import type { Call, Result } from './call.ts';

export const resumeCalls: ToolSpec = {
  name: 'resume_calls',
  description: 'Run deferred calls exactly as you wrote them, in their order. Without ids, all of them run.',
  parameters: { type: 'object', properties: { ids: { type: 'array', items: { type: 'string' } } } },
};

/** The calls of one turn that steering kept from starting. */
export class Deferred {
  readonly #calls = new Map<CallId, Call>();

  /** Keeps the call, and returns what the model is told about it. */
  add(call: Call): string {
    const { id } = call.request;
    this.#calls.set(id, call);
    return (
      `Deferred: this call has not run, because the user sent a message first. ` +
      `If it is still right after that message, resume_calls runs it (id ${id}).`
    );
  }

  remove({ request }: Call): void {
    this.#calls.delete(request.id);
  }

  /** Names the deferred calls, but for `except`. Empty if there are none. */
  reminder(except: Call[] = []): string {
    const names = [...this.#calls.values()]
      .filter((call) => !except.includes(call))
      .map(
        ({ request, description }) => `${request.id} (${request.name} ${description.title.slice(0, 200)})`,
      );
    if (names.length === 0) return '';
    return `Still deferred from earlier, and run too by resume_calls without ids: ${names.join(', ')}.`;
  }

  /** The calls that a `resume_calls` names, or why it can't run. */
  select({ args, argsError }: ToolCall): Call[] | string {
    const ids = args.ids ?? [];
    // A misspelt argument must not be taken for "all of them".
    if (argsError !== undefined || !Array.isArray(ids) || Object.keys(args).some((key) => key !== 'ids')) {
      return 'Nothing ran: the arguments must be {} or {"ids": ["a call id"]}.';
    }
    if (this.#calls.size === 0)
      return 'No calls are deferred. One runs at most once, and expires with its turn.';
    if (ids.some((id) => typeof id !== 'string' || !this.#calls.has(id))) {
      return `Nothing ran: only these calls are deferred: ${[...this.#calls.keys()].join(', ')}.`;
    }
    return [...this.#calls.values()]
      .filter(({ request }) => ids.length === 0 || ids.includes(request.id))
      .map(({ request, description, status }) => ({ request, description, status, resumed: true }));
  }
}

export function combinedResult(calls: Call[]): Result {
  const parts = calls.map(
    ({ request, result }) => `## ${request.name} (${request.id})\n${result?.text ?? ''}`,
  );
  const wentWell = calls.every(({ status }) => ['done', 'background', 'deferred'].includes(status));
  return {
    status: wentWell ? 'done' : 'failed',
    text: parts.join('\n\n'),
    images: calls.flatMap(({ result }) => result?.images ?? []),
  };
}
