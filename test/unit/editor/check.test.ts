import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { createRunCheck } from '../../../src/editor/check.ts';
import { openToolbox } from '../tools/kit.ts';

describe('the check command', () => {
  const command = 'echo a > ran';

  function open(own, decision) {
    const kit = openToolbox();
    const asked = [];
    const turn = {
      signal: new AbortController().signal,
      approve: async ({ detail }) => (asked.push(detail), decision && { decision }),
    };
    const runCheck = createRunCheck(kit.workspace, () => own);
    const run = (text = command) => runCheck(text, turn, () => {});
    return { state: kit.state, asked, run, ran: () => existsSync(kit.path('ran')) };
  }

  it('neither runs nor asks in an untrusted workspace, even if it is the user’s own or was allowed', async () => {
    const { state, asked, run, ran } = open(command, 'allow');
    state.always.check.push(command);
    state.trusted = false;
    assert.deepEqual([await run(), asked, ran()], ['denied', [], false]);
  });

  it('runs unasked from the user’s settings', async () => {
    const { asked, run, ran } = open(` ${command}\n`);
    assert.deepEqual([(await run()).passed, asked, ran()], [true, [], true]);
  });

  it('asks once for each text from the workspace’s settings', async () => {
    const { asked, run } = open(['not text'], 'allow');
    for (const text of [command, command, `${command}2`]) await run(text);
    assert.deepEqual(asked, [command, `${command}2`]);
  });

  it('does not run when its card is denied or withdrawn', async () => {
    for (const decision of ['deny', undefined]) {
      const { state, run, ran } = open(undefined, decision);
      assert.deepEqual([await run(), state.always.check, ran()], ['denied', [], false]);
    }
  });
});
