import assert from 'node:assert/strict';
import { startModel } from '../../../support/model-server.ts';
import { endpointModels } from '../../../support/models.ts';
import { openWorkingAgent, writing } from '../../../support/agent.ts';

describe('the engine with a model over HTTP', () => {
  let model;
  let agent;
  beforeEach(async () => {
    model = await startModel();
    agent = openWorkingAgent({ model, resolveModel: endpointModels([model.endpoint]) });
  });
  afterEach(async () => {
    await agent.dispose();
    await model.close();
  });

  it('sends the prompt alone, in a first request of under 9 KB', async () => {
    const { userTexts, toolNames, bytes } = await agent.start('hello');
    assert.deepEqual(userTexts, ['hello']);
    assert.ok(toolNames.includes('resume_calls'));
    assert.ok(bytes < 9000, `${bytes} bytes`);
  });

  it('retries a stream that closes early or is dropped, and runs its call once', async () => {
    (await agent.start()).text('Half').call('write_file', writing('b.txt')).cut();
    (await model.next()).drop();
    const third = await model.next();
    assert.deepEqual(third.assistantTexts, []);
    third.call('write_file', writing('b.txt')).end();
    await agent.complete(await model.next());
    assert.equal(agent.events('change/start').length, 1);
  });

  it('keeps the text and drops the unfinished call on Deliver now', async () => {
    const unfinished = { index: 0, id: 'a', function: { name: 'write_file', arguments: '{"path": "b.t' } };
    const first = await agent.start();
    first.delta({ tool_calls: [unfinished] });
    first.text('I will');
    await agent.until(() => agent.entries('assistant')[0]?.text === 'I will');
    await agent.steer('no');
    await agent.call('deliverNow');
    await first.closed;
    const second = await model.next();
    assert.deepEqual([second.assistantTexts, second.results, second.newUserTexts], [['I will'], [], ['no']]);
  });

  it('steers past a tool result on a server that wants the roles to alternate', async () => {
    model.alternate = true;
    const first = await agent.start();
    await agent.steer('one');
    await agent.steer('two');
    model.respond((step) => step.reply('done'));
    first.call('read_file', { path: 'a.txt' }).end();
    assert.equal((await agent.ending()).outcome, 'completed');
    assert.match(model.requests.at(-1).userTexts.join(), /one[^]*two/);
  });

  it('compacts when the server says that the context overflows', async () => {
    await agent.complete(await agent.start('old'));
    (await agent.start('new')).fail(400, {
      code: 'context_length_exceeded',
      message: "This model's maximum context length is 128000 tokens.",
    });
    (await model.next()).reply('SUMMARY');
    assert.match((await model.next()).userTexts.join(), /SUMMARY[^]*new/);
  });
});
