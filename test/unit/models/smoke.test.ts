import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { root } from '../../../scripts/paths.ts';
import { startModel } from '../../support/model-server.ts';

describe('npm run smoke', function () {
  this.timeout(30_000);
  let model;
  beforeEach(async () => (model = await startModel()));
  afterEach(() => model.close());

  const smoke = () =>
    promisify(execFile)(process.execPath, ['scripts/smoke.ts', 'm', '--base-url', model.baseUrl], {
      cwd: root,
      env: { PATH: process.env.PATH, TILLER_API_KEY: 'the-key' },
    });

  it('passes with a model that does the task, and runs no other command', async () => {
    const moves = [
      (step) => step.call('read_file', { path: 'src/cart.js' }).end(),
      (step) => step.call('run_command', { command: 'node -p 1' }).end(),
      (step) =>
        step
          .call('edit_file', {
            path: 'src/cart.js',
            oldText: 'sum += item.price;',
            newText: 'sum += item.price * item.quantity;',
          })
          .end(),
      (step) => step.reply('Fixed. HERON'),
      (step) => step.reply('OTTER'),
    ];
    model.respond((step) => moves.shift()(step));
    assert.equal((await smoke()).stdout.match(/^ok /gm).length, 3);
    assert.equal(model.requests[0].headers.authorization, 'Bearer the-key');
    assert.match(model.requests[1].newUserTexts[0], /HERON/);
    assert.match(model.requests[2].results[0], /Only `node --test` may run/);
  });

  it('fails with the reason when the key is refused', async () => {
    model.respond((step) => step.fail(401));
    await assert.rejects(smoke(), { code: 1, stderr: /did not accept the API key/ });
  });
});
