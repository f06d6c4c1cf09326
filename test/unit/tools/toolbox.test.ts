import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { call, openToolbox } from './kit.ts';

describe('the toolbox', () => {
  it('offers the same specs every turn, in under 5.5 KB', async () => {
    const { toolbox } = openToolbox();
    const specs = await toolbox.specs();
    assert.equal(await toolbox.specs(), specs);
    assert.ok(JSON.stringify(specs).length < 5500);
    assert.deepEqual(specs.find(({ name }) => name === 'write_file').parameters, {
      type: 'object',
      properties: { path: { type: 'string' }, content: { type: 'string' } },
      required: ['path', 'content'],
    });
  });

  it('describes a call for the panel', () => {
    const kit = openToolbox();
    assert.deepEqual(kit.toolbox.describe(call('read_file', { path: kit.path('src/a.ts'), offset: 7 })), {
      kind: 'read',
      effect: 'read',
      title: 'src/a.ts',
      path: kit.path('src/a.ts'),
      line: 7,
    });
  });

  it('answers an unknown tool, broken JSON and wrong arguments with what to put right', async () => {
    const { run } = openToolbox();
    assert.match((await run(call('browse', {}))).text, /no tool named browse. Use one of: read_file, /);
    assert.match(
      (await run({ ...call('read_file', {}), argsError: 'cut short' })).text,
      /valid JSON.*cut short/,
    );
    assert.match(
      (await run(call('read_file', { limit: 0 }))).text,
      /path must be given, as string; limit must be at least 1/,
    );
  });

  it('never throws while it describes and prepares a call', async () => {
    const { toolbox } = openToolbox({ a: 'a' });
    const value = fc.oneof(
      fc.string({ unit: fc.constantFrom('a', '/', '.', '\0', '\\', '\ud800') }),
      fc.jsonValue(),
    );
    const args = fc.record({ path: value, pattern: value, oldText: value, newText: value, content: value });
    const name = fc.constantFrom(
      'read_file',
      'list_files',
      'search',
      'edit_file',
      'write_file',
      'constructor',
    );
    await fc.assert(
      fc.asyncProperty(name, args, async (...given) => {
        assert.equal(typeof toolbox.describe(call(...given)).title, 'string');
        assert.match((await toolbox.prepare([call(...given)])).permission('ask').kind, /^(allow|ask)$/);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it("returns the user's answers, and says so when a question was withdrawn", async () => {
    const kit = openToolbox();
    const ask = call('ask_user_question', {
      questions: [{ question: 'Which?', options: ['a', 'b'], multiSelect: true }],
    });
    assert.equal((await kit.run(ask)).status, 'interrupted');
    kit.context.ask = async ([{ options }]) => [options];
    assert.equal((await kit.run(ask)).text, 'Which?\n→ a; b');
  });

  it('records the todo list', async () => {
    const kit = openToolbox();
    const todos = [{ text: 'Test', status: 'active' }];
    await kit.run(call('set_todos', { todos }));
    assert.deepEqual(kit.events, [{ type: 'todos', todos }]);
  });
});
