// One tool whose schema an API refuses fails every request. So schemas are put into the part of JSON Schema that
// all the APIs take, and a tool that is refused all the same is left out. An MCP server checks its own arguments.
import { unescape } from 'node:querystring';
import { t } from '@vscode/l10n';
import type { ModelMessage, ModelRequest, ToolSpec } from './model.ts';
import { isObject } from './written-calls.ts';

type Schema = Record<string, unknown>;

const types = new Set(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const combiners = ['allOf', 'anyOf', 'oneOf'];
const holdsSchemas = [
  ...combiners,
  'items',
  'prefixItems',
  'additionalProperties',
  'not',
  'if',
  'then',
  'else',
];
const holdsNamedSchemas = ['properties', 'patternProperties', '$defs', 'definitions'];

/** The tools that one model is offered. */
export class Tools {
  readonly #fitted = new WeakMap<ToolSpec, ToolSpec | undefined>();
  readonly #refused = new WeakSet<ToolSpec>();
  /** The tools that the user knows to be left out, by each conversation's first message. */
  readonly #named = new WeakMap<ModelMessage, Set<string>>();
  #most = Infinity;

  /** The choice for one request, which its refusals narrow. */
  choose({ tools, messages: [first] }: ModelRequest) {
    const refused = new Set<ToolSpec>();
    let most = this.#most;
    const offered = () =>
      atMost(
        most,
        tools.filter((tool) => this.#fit(tool) && !this.#refused.has(tool) && !refused.has(tool)),
      );
    return {
      specs: () => offered().flatMap((tool) => this.#fit(tool) ?? []),
      /** False if the refusal is not about a tool. */
      leaveOut(refusal: string): boolean {
        const sent = offered();
        const limit = Number(
          /more than (\d+) tools|tools.{0,60}maximum (?:length|number of items is) (\d+)/i
            .exec(refusal)
            ?.slice(1)
            .find(Boolean),
        );
        const blamed = blamedTool(refusal, sent);
        if (limit < sent.length) most = limit;
        else if (blamed) refused.add(blamed);
        return offered().length < sent.length;
      },
      /** Holds to the choice from now on, and gives what the user has not yet been told of it. */
      keep: (model: string): string[] => {
        this.#most = most;
        for (const tool of refused) this.#refused.add(tool);
        const sent = new Set(offered());
        if (!first || sent.size === tools.length) return [];
        const named = this.#named.get(first) ?? new Set();
        const left = tools.filter((tool) => !sent.has(tool) && !named.has(tool.name));
        this.#named.set(first, new Set([...named, ...left.map(({ name }) => name)]));
        const isUnfit = (tool: ToolSpec) => !this.#fit(tool) || this.#refused.has(tool);
        const unfit = left
          .filter(isUnfit)
          .map(({ name }) => name)
          .join(', ');
        const surplus = left
          .filter((tool) => !isUnfit(tool))
          .map(({ name }) => name)
          .join(', ');
        return [
          unfit && t('{0} can’t take the schemas of these tools, so they were left out: {1}', model, unfit),
          surplus && t('{0} takes at most {1} tools, so these were left out: {2}', model, most, surplus),
        ].filter(Boolean);
      },
    };
  }

  #fit(tool: ToolSpec): ToolSpec | undefined {
    if (!this.#fitted.has(tool)) {
      const parameters = plainSchema(tool.parameters);
      this.#fitted.set(tool, parameters && { ...tool, parameters });
    }
    return this.#fitted.get(tool);
  }
}

/** Tiller's own tools stay. */
function atMost(most: number, tools: ToolSpec[]): ToolSpec[] {
  if (tools.length <= most) return tools;
  const surplus = tools.filter(({ name }) => name.startsWith('mcp__')).slice(most - tools.length);
  return tools.filter((tool) => !surplus.includes(tool));
}

/** OpenAI names the tool. Anthropic, Bedrock and Gemini give its place in the list. */
function blamedTool(refusal: string, sent: ToolSpec[]): ToolSpec | undefined {
  const name = /schema for function \\?['"]([\w-]+)/i.exec(refusal)?.[1];
  if (name) return sent.find((tool) => tool.name === name);
  const place = /(?:function_declarations|\btools)[.[](\d+)\]?\.(?:\w+\.)?(?:input_?schema|parameters)/i.exec(
    refusal,
  );
  return place ? sent[Number(place[1])] : undefined;
}

/** Gives `undefined` for a schema that does not describe an object, or that refers to what it does not hold. */
export function plainSchema(schema: Schema): Schema | undefined {
  if (schema.$ref && !lookUp(schema, schema.$ref)) return undefined;
  const plain = plainPart(asOneObject(schema, schema)) as Schema;
  const references = JSON.stringify(plain).matchAll(/"\$ref":("(?:[^"\\]|\\.)*")/g);
  const isWhole = references.every(
    ([, reference = '']) => lookUp(plain, JSON.parse(reference)) !== undefined,
  );
  return isWhole && plain.type === 'object' ? plain : undefined;
}

/** OpenAI and Anthropic take no alternatives at the root, so their properties are offered together. */
function asOneObject(schema: Schema, root: Schema, depth = 0): Schema {
  const { allOf, anyOf, oneOf, $ref, ...own } = schema;
  for (const key of ['enum', 'const', 'not', 'if', 'then', 'else']) delete own[key];
  const branches = (list: unknown) =>
    depth > 8
      ? []
      : [list]
          .flat()
          .filter(isObject)
          .map((branch) => asOneObject(branch, root, depth + 1));
  const [all, some] = [
    [own, ...branches(allOf), ...branches(lookUp(root, $ref))],
    [...branches(anyOf), ...branches(oneOf)],
  ];
  const requiredBy = ({ required }: Schema) => (Array.isArray(required) ? (required as unknown[]) : []);
  const type = [own.type ?? 'object'].flat().includes('object') ? 'object' : own.type;
  if (all.length + some.length === 1) return { ...own, type, properties: own.properties ?? {} };

  const choices = Map.groupBy(
    [...all, ...some].flatMap(({ properties }) => Object.entries(isObject(properties) ? properties : {})),
    ([name]) => name,
  );
  const properties = choices
    .entries()
    .map(([name, entries]) => [name, anyOfThese(entries.map(([, one]) => one))]);
  const always = some
    .flatMap(requiredBy)
    .filter((name) => some.every((one) => requiredBy(one).includes(name)));
  const required = [...new Set([...all.flatMap(requiredBy), ...always])];
  return { ...own, type, properties: Object.fromEntries(properties), required };
}

function plainPart(part: unknown): unknown {
  if (Array.isArray(part)) return part.map(plainPart);
  if (!isObject(part)) return part;
  const { $schema, $id, id, additionalItems, ...schema } = part;
  for (const key of holdsSchemas) if (key in schema) schema[key] = plainPart(schema[key]);
  for (const key of holdsNamedSchemas) {
    const named = schema[key];
    if (isObject(named))
      schema[key] = Object.fromEntries(
        Object.entries(named).map(([name, one]) => [name, one === true ? {} : plainPart(one)]),
      );
  }
  // Older drafts and OpenAPI give these other types, which are invalid now.
  if (!Array.isArray(schema.required)) delete schema.required;
  for (const key of ['exclusiveMinimum', 'exclusiveMaximum'])
    if (typeof schema[key] === 'boolean') delete schema[key];
  if (![schema.type].flat().every((type) => types.has(type as string))) delete schema.type;

  const tuple: unknown = schema.prefixItems ?? schema.items;
  if (Array.isArray(tuple)) {
    const rest = [plainPart(additionalItems), schema.items].filter(isObject);
    delete schema.prefixItems;
    schema.items = anyOfThese([...(tuple as unknown[]), ...rest]);
    schema.description = [schema.description, `Items, in order: ${JSON.stringify(tuple)}`]
      .flat()
      .join(' ')
      .trim();
  }
  if ([schema.type].flat().includes('array') && !isObject(schema.items)) schema.items = {};
  return schema;
}

function anyOfThese(schemas: unknown[]): unknown {
  const distinct = [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}

function lookUp(root: Schema, reference: unknown): unknown {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  const keys = reference
    .split('/')
    .slice(1)
    .map((key) => unescape(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.reduce<unknown>((part, key) => (part as Schema | undefined)?.[key], root);
}
