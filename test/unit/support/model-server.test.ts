import assert from 'node:assert/strict';
import { findFault } from '../../support/scripted-model.ts';
import { startModel } from '../../support/model-server.ts';

const user = { role: 'user', content: 'Go' };
const answer = { role: 'assistant', content: 'Done' };
const call = { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'search', arguments: '{}' } }] };
const result = { role: 'tool', tool_call_id: 'a', content: 'Found' };

describe('the scripted model', () => {
  let model;
  before(async () => (model = await startModel()));
  after(() => model.close());

  const post = (messages) =>
    fetch(`${model.baseUrl}/chat/completions`, { method: 'POST', body: JSON.stringify({ messages }) });

  it('holds a reply open until it is ended', async () => {
    const response = post([user, call, result, user]);
    const step = await model.next();
    assert.deepEqual([step.results, step.newUserTexts], [['Found'], ['Go']]);
    step.text('Hello');
    const body = (await response).text();
    assert.ok(step.isOpen);
    step.end();
    assert.match(await body, /Hello[^]*"finish_reason":"stop"[^]*prompt_tokens[^]*\[DONE\]/);
  });

  it('refuses a malformed history and tells the test', async () => {
    assert.equal((await post([user, call, user])).status, 400);
    await assert.rejects(model.next(), /no result follows call a/);
  });

  it('finds each kind of fault', () => {
    assert.match(findFault([user, result], false), /without a call/);
    assert.match(findFault([user, call, result, result], false), /without a call/);
    assert.match(findFault([user, { role: 'assistant', content: ' ' }, user], false), /empty/);
    assert.match(findFault([user, answer], false), /ends on assistant/);
    assert.match(findFault([user, user], true), /follows a user/);
    assert.match(findFault([user, call, result, user], true), /follows a tool/);
    assert.equal(findFault([user, call, result, answer, user], true), undefined);
  });
});
