import assert from 'node:assert/strict';
import { plainSchema } from '../../../src/models/tool-schemas.ts';
import { ask, chatReply, endpointAt, modelAt, tools as own, user, useServers } from './requests.ts';

const string = { type: 'string' };
const number = { type: 'number' };
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const tool = (name, parameters = object({})) => ({ name: `mcp__s__${name}`, description: '', parameters });
const sentNames = ({ body }) => body.tools.map((tool) => tool.function.name);

describe('a tool’s schema', () => {
  const serve = useServers();

  it('is unchanged when every API takes it', () => {
    const schema = object(
      {
        id: string,
        required: { anyOf: [string, number] },
        items: { type: 'array', items: { $ref: '#/$defs/a' } },
      },
      { required: ['id'], additionalProperties: false, $defs: { a: { enum: [{ type: 'array' }] } } },
    );
    assert.equal(JSON.stringify(plainSchema(schema)), JSON.stringify(schema));
  });

  it('has a tuple as a list, and items for every array', () => {
    const list = {
      type: 'array',
      items: { anyOf: [string, number] },
      description: `Items, in order: ${JSON.stringify([string, number])}`,
    };
    const schema = object({
      old: { type: 'array', items: [string, number], additionalItems: false },
      new: { type: 'array', prefixItems: [string, number], items: false },
      deep: { anyOf: [{ type: ['array', 'null'] }] },
    });
    assert.deepEqual(
      plainSchema(schema),
      object({ old: list, new: list, deep: { anyOf: [{ type: ['array', 'null'], items: {} }] } }),
    );
  });

  it('has the alternatives at its root as one object', () => {
    const schema = {
      anyOf: [object({ id: string, a: string }, { required: ['id', 'a'] }), { $ref: '#/$defs/b' }],
      $defs: { b: object({ id: number }, { required: ['id'] }) },
    };
    assert.deepEqual(
      plainSchema(schema),
      object({ id: { anyOf: [string, number] }, a: string }, { required: ['id'], $defs: schema.$defs }),
    );
  });

  it('loses what only older drafts allow', () => {
    const schema = object(
      { a: { type: 'any', required: true, minimum: 0, exclusiveMinimum: true } },
      { $schema: 'draft-04' },
    );
    assert.deepEqual(plainSchema(schema), object({ a: { minimum: 0 } }));
  });

  it('has its tool left out when it can’t be mended, which each conversation is told once', async () => {
    const { url, requests } = await serve(() => chatReply);
    const model = await modelAt(endpointAt(url));
    const tools = [...own, tool('text', string), tool('remote', object({ a: { $ref: 'other.json' } }))];
    const [one, other] = [[user('a')], [user('b')]];
    const notes = [];
    for (const messages of [one, one, other]) notes.push((await ask(model, messages, { tools })).notes);
    const note =
      'e/m can’t take the schemas of these tools, so they were left out: mcp__s__text, mcp__s__remote';
    assert.deepEqual(notes, [[note], undefined, [note]]);
    assert.deepEqual(sentNames(requests[0]), ['read_file']);
  });

  for (const message of [
    "Invalid schema for function 'mcp__s__bad': '(?<' is not a 'regex'.",
    'tools.1.custom.input_schema.properties: Property keys should match pattern',
    'GenerateContentRequest.tools[0].function_declarations[1].parameters.properties[a]: missing field',
  ]) {
    it(`has its tool left out after: ${message}`, async () => {
      const { url, requests } = await serve((seen) =>
        sentNames(seen).includes('mcp__s__bad') ? [400, { error: { message } }] : chatReply,
      );
      const [model, tools] = [await modelAt(endpointAt(url)), [...own, tool('bad'), tool('good')]];
      assert.match((await ask(model, undefined, { tools })).notes[0], /left out: mcp__s__bad$/);
      await ask(model, undefined, { tools });
      assert.deepEqual(requests.slice(1).map(sentNames), Array(2).fill(['read_file', 'mcp__s__good']));
    });
  }

  it('makes way for Tiller’s own tools when there are too many', async () => {
    const message = "Invalid 'tools': array too long. Expected an array with maximum length 2, but got 3.";
    const { url, requests } = await serve(({ body }) =>
      body.tools.length > 2 ? [400, { error: { message } }] : chatReply,
    );
    const { notes } = await ask(await modelAt(endpointAt(url)), undefined, {
      tools: [tool('a'), tool('b'), ...own],
    });
    assert.deepEqual(notes, ['e/m takes at most 2 tools, so these were left out: mcp__s__b']);
    assert.deepEqual(sentNames(requests[1]), ['mcp__s__a', 'read_file']);
  });
});
