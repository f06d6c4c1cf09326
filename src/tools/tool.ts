import type * as z from 'zod/mini';
import type { Blobs } from '../log/blobs.ts';
import type { CallId } from '../protocol/message.ts';
import type { Mode } from '../protocol/settings.ts';
import type { CallView } from '../protocol/turn.ts';
import type { CallDescription, Permission, RunContext, ToolOutcome } from './toolbox.ts';

/** All of a tool that is known without running it. */
export interface ToolDefinition<Args = unknown> extends Pick<CallDescription, 'kind' | 'effect'> {
  name: string;
  /** For the model. Every request carries it, so keep it short. */
  description: string;
  /** The toolbox checks the arguments against it, so a tool sees only valid ones. */
  schema: z.ZodMiniType<Args>;
  /** The JSON Schema that the model sees, where it is not derived from `schema`. */
  parameters?: Record<string, unknown>;
  describe(args: Args): Pick<CallView, 'title' | 'path' | 'line'>;
}

/** An error thrown by `prepare` or `run` becomes a failed outcome, with its message for the model. */
export interface Tool<Args = unknown> extends ToolDefinition<Args> {
  /** Changes nothing. */
  prepare(args: Args): PreparedCall | Promise<PreparedCall>;
}

export interface CallContext extends RunContext {
  callId: CallId;
  blobs: Blobs;
}

export interface PreparedCall {
  /** The toolbox forbids every change in `plan` mode and in an untrusted workspace before it asks this. */
  permission(mode: Mode): Permission;
  run(context: CallContext): ToolOutcome | Promise<ToolOutcome>;
}

export const allow: Permission = { kind: 'allow' };

export function done(text: string, shown?: ToolOutcome['shown']): ToolOutcome {
  return { status: 'done', text, shown };
}

export function failed(text: string): ToolOutcome {
  return { status: 'failed', text };
}

export const notStarted: ToolOutcome = {
  status: 'not-started',
  text: 'Not run: the turn was stopped first.',
};
