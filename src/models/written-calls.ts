// Reads the tool calls that a model wrote as text, in the forms that open models are trained on.
import { parseJsonWithRepair } from '@earendil-works/pi-ai/utils/json-parse';
import type { ToolSpec } from './model.ts';

export interface WrittenCall {
  name: string;
  args: Record<string, unknown>;
}

export interface WrittenCalls {
  calls: WrittenCall[];
  /** Where the calls and their tags end. */
  end: number;
  /** A call was begun and can't be read. */
  broken: boolean;
}

/** What begins a call: Hermes and Qwen, Llama, Mistral, Granite, Nemotron, MiniMax, Kimi and DeepSeek. */
export const callOpeners = [
  '<tool_call>',
  '<tool_calls>',
  '<function_call>',
  '<function_calls>',
  '<function=',
  '<invoke name=',
  '<|python_tag|>',
  '[TOOL_CALLS]',
  '<|tool_call|>',
  '<|tool_call_start|>',
  '<TOOLCALL>',
  '<minimax:tool_call>',
  '<|tool_calls_section_begin|>',
  '<｜tool▁calls▁begin｜>',
];

/** Tags, special tokens, fences and separators: all that lies around calls and says nothing of them. */
const wrapping =
  /[\s;,]*(?:(<\/(?:\w+:)?(?:tool|function)_?calls?>|<[|｜][\w▁]*(?:end|eo[mt]_id)[|｜]>)|(<(?:\w+:)?(?:tool|function)_?calls?>|(?:function)?<[|｜][\w▁]+[|｜]>|\[TOOL_CALLS\])|```\w*)/iy;
const elementStart =
  /\s*<(?:function=|invoke name=)"?([^\s">]+)"?>|\s*([\w.-]+)\s*(?=<arg_key>|<\/tool_call>)/y;
const elementEnd = /\s*(?:<\/(?:function|invoke)>|(?=<\/tool_call>)|$)/y;
/** A value may itself hold its closing tag, so it ends only where the next thing begins. */
const parameter =
  /\s*(?:<parameter(?:=| name=)"?([^\s">]+)"?>|<arg_key>([^<]+)<\/arg_key>\s*<arg_value>)\n?([^]*?)\n?<\/(?:parameter|arg_value)>(?=\s*(?:<parameter|<arg_key>|<\/(?:function|invoke|tool_call)>|$))/y;
const nameBeforeJson =
  /\s*(?:functions\.)?([\w.-]+)(?::\d+)?(?:\[CALL_ID\]\w+)?\s*(?:\[ARGS\]|<[|｜][\w▁]+[|｜]>|```json)?\s*(?=\{)/y;
const argumentKeys = ['arguments', 'parameters', 'args', 'input'];
const callKeys = new Set(['name', 'tool', 'id', 'type', 'index', ...argumentKeys]);

/** Reads the calls that `text` begins with. */
export function readWrittenCalls(text: string, tools: readonly ToolSpec[]): WrittenCalls {
  const reader = new CallReader(text, tools);
  const calls: WrittenCall[] = [];
  for (;;) {
    const opened = reader.skipWrapping();
    const end = reader.at;
    const next = reader.readCalls(opened);
    if (next) calls.push(...next);
    else {
      const isBegun = opened || /^\s*(<function=|<invoke |\[?\s*\{)/.test(text.slice(end));
      return { calls, end, broken: isBegun || calls.length === 0 };
    }
  }
}

/** The name in a call that can't be read. */
export function guessName(text: string): string | undefined {
  return /(?:["']?(?:name|tool)["']?\s*[:=]\s*["']|<function=)([\w.-]+)|^\W*(\w+)\(/
    .exec(text)
    ?.slice(1)
    .find(Boolean);
}

class CallReader {
  at = 0;
  readonly #text: string;
  readonly #tools: readonly ToolSpec[];

  constructor(text: string, tools: readonly ToolSpec[]) {
    this.#text = text;
    this.#tools = tools;
  }

  /** True if the last tag opened a call. */
  skipWrapping(): boolean {
    let opened = false;
    for (let tag; (tag = this.#take(wrapping));) opened = !!tag[2] || (opened && !tag[1]);
    return opened;
  }

  readCalls(opened: boolean): WrittenCall[] | undefined {
    const start = this.#take(elementStart);
    if (start) return this.#element(start[1] ?? start[2] ?? '');
    const name = opened ? this.#take(nameBeforeJson)?.[1] : undefined;
    const value = this.#json();
    return this.#fromJson(name ? { name, arguments: value ?? '' } : value, opened);
  }

  #element(name: string): WrittenCall[] | undefined {
    const entries: [string, unknown][] = [];
    for (let found; (found = this.#take(parameter));) {
      const [, attribute, key = attribute ?? '', value = ''] = found;
      entries.push([key, this.#takesText(name, key) ? value : (parse(value) ?? value)]);
    }
    const hasJson = entries.length === 0 && this.#take(/\s*(?=\{)/y);
    const args = hasJson ? this.#json() : Object.fromEntries(entries);
    return isObject(args) && this.#take(elementEnd) ? [{ name, args }] : undefined;
  }

  /** These forms have no quotes, so only the schema tells the text `1` from the number. */
  #takesText(name: string, key: string): boolean {
    const properties = this.#tools.find((tool) => tool.name === name)?.parameters.properties;
    const schema = isObject(properties) ? properties[key] : undefined;
    return !isObject(schema) || !schema.type || [schema.type].flat().includes('string');
  }

  /** Without a tag around it, JSON is a call only if it has a call's keys and no others. */
  #fromJson(value: unknown, opened: boolean): WrittenCall[] | undefined {
    const items = [isObject(value) ? (value.tool_calls ?? value.tool_call ?? value) : value].flat();
    const calls = items.flatMap((item) => {
      const call = isObject(item) && isObject(item.function) ? item.function : item;
      if (!isObject(call)) return [];
      const name = call.name ?? call.tool;
      const key = argumentKeys.find((key) => key in call);
      const given = key ? (call[key] ?? {}) : {};
      const args = typeof given === 'string' ? parse(given) : given;
      const hasOtherKeys = Object.keys(call).some((key) => !callKeys.has(key));
      const isCall = key
        ? opened || !hasOtherKeys
        : !hasOtherKeys && (opened || this.#tools.some((tool) => tool.name === name));
      return isCall && typeof name === 'string' && name && isObject(args) ? [{ name, args }] : [];
    });
    return calls.length > 0 && calls.length === items.length ? calls : undefined;
  }

  /** The object or array that begins here. */
  #json(): unknown {
    if (!this.#take(/[\s;,]*(?=[[{])/y)) return undefined;
    const text = this.#text;
    let depth = 0;
    let quoted = false;
    for (let at = this.at; at < text.length; at++) {
      const character = text.charAt(at);
      if (character === '\\') at++;
      else if (character === '"') quoted = !quoted;
      else if (quoted) continue;
      else if ('[{'.includes(character)) depth++;
      else if (']}'.includes(character) && --depth === 0)
        return parse(text.slice(this.at, (this.at = at + 1)));
    }
    return undefined;
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.#text);
    if (found) this.at = pattern.lastIndex;
    return found;
  }
}

/** As the library reads a real call's arguments: a raw line break in a string is forgiven. */
function parse(json: string): unknown {
  try {
    return parseJsonWithRepair(json);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
