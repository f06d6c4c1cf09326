import * as z from 'zod/mini';
import type { ToolSpec } from '../models/model.ts';
import type { ToolCall } from '../protocol/events.ts';
import type { ToolDefinition } from './tool.ts';

/** Every request carries the specs, and bounds tell a model little for their size. */
const unsentKeywords = new Set(['$schema', 'minimum', 'maximum', 'minLength', 'minItems', 'maxItems']);

export function specOf({ name, description, schema, parameters }: ToolDefinition): ToolSpec {
  if (parameters) return { name, description, parameters };
  const json = JSON.stringify(z.toJSONSchema(schema, { io: 'input' }), (key, value: unknown) =>
    unsentKeywords.has(key) ? undefined : value,
  );
  return { name, description, parameters: JSON.parse(json) as Record<string, unknown> };
}

/** The error is for the model. */
export function parseArguments(tool: ToolDefinition, call: ToolCall): { args: unknown } | { error: string } {
  if (call.argsError !== undefined)
    return {
      error: `The arguments were not valid JSON, so nothing ran (${call.argsError}). Send the call again.`,
    };
  // A tool with its own JSON Schema may give null a meaning.
  const parsed = z.safeParse(tool.schema, tool.parameters ? call.args : withoutNulls(call.args));
  if (parsed.success) return { args: parsed.data };
  const faults = parsed.error.issues.slice(0, 5).map((issue) => `${issue.path.join('.')} ${faultOf(issue)}`);
  return { error: `Invalid arguments for ${tool.name}, so nothing ran: ${faults.join('; ')}.` };
}

function faultOf(issue: z.core.$ZodIssue): string {
  const measure = 'origin' in issue && issue.origin !== 'number' ? 'have a length of' : 'be';
  switch (issue.code) {
    case 'invalid_type':
      return `must be given, as ${issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_small':
      return `must ${measure} ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return `must ${measure} ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`;
    default:
      return 'is not valid';
  }
}

/** Many models send null for an argument that they mean to leave out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(entries.map(([key, field]) => [key, withoutNulls(field)]));
}
