import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../scripts/paths.ts';
import { Checkout } from '../../src/checkout/checkout.ts';
import { agentsOfSuite, writing } from '../support/agent.ts';

describe('the runtime', () => {
  const open = agentsOfSuite();

  it('keeps a session’s edits, commands, check, references and Undo in its own checkout', async () => {
    const path = scratchFolder('checkout');
    const agent = open({
      settings: { mode: 'full', checkCommand: 'echo > checked' },
      checkoutFor: () => new Checkout(() => [{ name: 'own', path }]),
      resolveReferences: async ({ checkout }) => [
        { name: checkout.startFolder, mimeType: 'text/plain', data: 'x' },
      ],
    });
    await agent.send('task', { references: [{ kind: 'problems' }] });
    const step = await agent.model.next();
    assert.ok(step.request.system.includes(path) && !step.request.system.includes(agent.project));
    assert.equal(agent.entries('user')[0].message.attachments[0].name, path);
    step.call('write_file', writing('written')).call('run_command', { command: 'echo > ran' }).end();
    await agent.complete(await agent.model.next());

    const names = ['written', 'ran', 'checked'];
    assert.deepEqual(
      names.filter((name) => existsSync(join(path, name))),
      names,
    );
    assert.deepEqual(names.filter(agent.has), []);
    assert.equal(readFileSync(join(path, 'written'), 'utf8'), 'written\n');
    await agent.call('undoChanges', { turnId: agent.entries('turn-end')[0].turn.turnId });
    assert.equal(existsSync(join(path, 'written')), false);
  });
});
