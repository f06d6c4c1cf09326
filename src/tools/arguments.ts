import * as z from 'zod/mini';
import type { Checkout } from '../checkout/checkout.ts';
import type { ToolSpec } from '../models/model.ts';
import { messageOf } from '../protocol/errors.ts';
import type { ToolCall } from '../protocol/events.ts';
import { type Fields, ownText, ownValue, withOwnKeys } from './aliases.ts';
import type { ToolDefinition } from './tool.ts';

/** Every request carries the specs, and bounds tell a model little for their size. */
const unsentKeywords = new Set(['$schema', 'minimum', 'maximum', 'minLength', 'minItems', 'maxItems']);

const shapes = new WeakMap<z.ZodMiniType, Fields>();

export function specOf({ name, description, schema, parameters }: ToolDefinition): ToolSpec {
  return { name, description, parameters: parameters ?? shapes.get(schema) ?? shapeOf(schema) };
}

function shapeOf(schema: z.ZodMiniType): Fields {
  const json = JSON.stringify(z.toJSONSchema(schema, { io: 'input' }), (key, value: unknown) =>
    unsentKeywords.has(key) ? undefined : value,
  );
  const shape = JSON.parse(json) as Fields;
  shapes.set(schema, shape);
  return shape;
}

/** The part of JSON Schema that says what form a value takes. An MCP server's may hold anything. */
interface Shape {
  type?: unknown;
  enum?: unknown;
  items?: Shape;
  properties?: Record<string, Shape | undefined>;
}

const pathKeys = ['path', 'from', 'to', 'cwd'];

/** Takes what the model clearly meant, and refuses the rest by name. The error is for the model. */
export function parseArguments(
  tool: ToolDefinition,
  call: ToolCall,
  checkout: Checkout,
): { args: unknown } | { error: string } {
  if (call.argsError !== undefined) return { error: unreadableCall(call) };
  try {
    // A tool with its own JSON Schema may give null, or any key, a meaning. Its server judges those.
    if (tool.parameters) return { args: checked(tool, converted(call.args, tool.parameters)) };
    const args = ownFields(unwrapped(call.args), specOf(tool).parameters);
    for (const key of pathKeys)
      if (typeof args[key] === 'string') args[key] = checkout.spellAsOnDisk(args[key]);
    return { args: checked(tool, args) };
  } catch (error) {
    return { error: `Invalid arguments for ${tool.name}, so nothing ran: ${messageOf(error)}.` };
  }
}

function checked({ schema }: ToolDefinition, args: unknown): unknown {
  const parsed = z.safeParse(schema, args, { reportInput: true });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 5).map((issue) => `${issue.path.join('.')} ${faultOf(issue)}`);
  throw new Error(faults.join('; '));
}

function faultOf(issue: z.core.$ZodIssue): string {
  const measure = 'origin' in issue && issue.origin !== 'number' ? 'have a length of' : 'be';
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? `must be given, as ${issue.expected}`
        : `must be of type ${issue.expected}, not ${JSON.stringify(issue.input).slice(0, 60).toWellFormed()}`;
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

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Without a wrapper such as `{"arguments": {…}}`, and with a list of one edit as that edit. */
function unwrapped(args: Fields): Fields {
  const [key = '', ...others] = Object.keys(args);
  const inner = others.length === 0 && /^(arguments|args|parameters|input)$/.test(key) && fromJson(args[key]);
  if (isFields(inner)) return inner;
  const { edits, ...rest } = args;
  const list = fromJson(edits);
  return Array.isArray(list) &&
    list.length === 1 &&
    isFields(list[0]) &&
    !Object.keys(list[0]).some((each) => each in rest)
    ? { ...rest, ...list[0] }
    : args;
}

function fromJson(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  try {
    return JSON.parse(value.replace(/^(True|False)$/, (word) => word.toLowerCase()));
  } catch {
    return value;
  }
}

/** The number, boolean, list or object that a string spells, where the shape wants just that. */
function unquoted(value: unknown, { type }: Shape): unknown {
  if (typeof value !== 'string' || type === 'string') return value;
  const parsed = fromJson(value);
  // A long id would lose digits.
  if (typeof parsed === 'number' && Math.abs(parsed) > Number.MAX_SAFE_INTEGER) return value;
  const found = Array.isArray(parsed) ? 'array' : parsed === null ? 'null' : typeof parsed;
  return found === (type === 'integer' ? 'number' : type) ? parsed : value;
}

function converted(given: unknown, shape: Shape | undefined): unknown {
  if (!shape) return given;
  const value = unquoted(given, shape);
  if (Array.isArray(value)) return value.map((item) => converted(item, shape.items));
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, converted(field, shape.properties?.[key])]),
  );
}

/** The fields of a built-in tool, under its own keys and in its own forms. */
function ownFields(given: Fields, { properties = {} }: Shape): Fields {
  const accepted = Object.keys(properties);
  // Many models send null for an argument that they mean to leave out.
  const present = Object.fromEntries(
    Object.entries(given).filter(([, value]) => value !== null && value !== undefined),
  );
  // One question, sent without the list around it.
  const isOneQuestion = 'questions' in properties && 'question' in present;
  const fields = withOwnKeys(isOneQuestion ? { questions: present } : present, accepted);
  const unknown = Object.keys(fields).filter((key) => !accepted.includes(key));
  if (unknown.length > 0) {
    const names = unknown.join(', ').slice(0, 200).toWellFormed();
    throw new Error(`it does not take ${names}. Its keys are ${accepted.join(', ')}`);
  }
  for (const [key, shape = {}] of Object.entries(properties)) {
    if (fields[key] === '' && shape.type !== 'string') delete fields[key];
    else if (key in fields) fields[key] = ownForm(key, fields[key], shape, fields);
  }
  return fields;
}

function ownForm(key: string, given: unknown, shape: Shape, fields: Fields): unknown {
  const value = unquoted(given, shape);
  const { type, items = {} } = shape;
  if (value === null) return value;
  if (type === 'array') {
    const list = isFields(value) && items.type === 'object' ? [value] : value;
    return Array.isArray(list) ? list.map((item) => ownForm(key, item, items, fields)) : list;
  }
  if (type === 'object') {
    if (typeof value === 'string' && key === 'questions') return { question: value };
    return isFields(value) ? ownFields(value, shape) : value;
  }
  if (type !== 'string') return value;
  if (typeof value !== 'string') return ownText(key, value, fields) ?? value;
  return Array.isArray(shape.enum) ? ownValue(value, shape.enum as string[]) : value;
}

export function unreadableCall({ argsError }: ToolCall): string {
  return `Nothing ran, because this was not a call with valid JSON arguments (${argsError}). If you meant to make one, send it again.`;
}
