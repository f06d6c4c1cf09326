import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';
import { terminalVariables, windowsProgram } from '../../../../src/checkout/environment.ts';
import { keepLastWords, startProcess } from '../../../../src/checkout/process.ts';
import { openToolbox } from '../kit.ts';

describe('a program’s name on Windows', () => {
  const { path } = openToolbox({ 'npx.CMD': '', 'gemini.CMD': '', '../bin/npx': '', '../bin/npx.CMD': '' });
  const env = { PATH: ['', '.', `"${path('../bin')}"`].join(delimiter) };

  it('means a file on the PATH, and never one in the current folder', () => {
    assert.equal(windowsProgram('npx', env), path('../bin/npx.CMD'));
    assert.equal(windowsProgram('npx.CMD', env), path('../bin/npx.CMD'));
    const missing = windowsProgram('gemini', env);
    assert.deepEqual([isAbsolute(missing), existsSync(missing)], [true, false]);
  });

  it('is left as it is when it is a path', () => {
    assert.equal(windowsProgram('.\\tools\\agent', env), '.\\tools\\agent');
  });
});

describe('the terminal’s variables', () => {
  it('have their placeholders filled in, and null removes one', () => {
    const setting = {
      A: '${workspaceFolder}/a:${workspaceFolder:web}',
      B: '${env:PATH}${env:NOT_SET}${config:port}',
      C: null,
      D: 1,
    };
    assert.deepEqual(
      terminalVariables(setting, [{ name: 'web', path: '/web' }], '/api', (name) => ({ port: 80 })[name]),
      {
        A: '/api/a:/web',
        B: `${process.env.PATH}80`,
        C: undefined,
      },
    );
    for (const odd of [undefined, null, 'text']) assert.deepEqual(terminalVariables(odd, [], '/api'), {});
  });
});

describe('the last words of a process', () => {
  it('leave out the keys that it was given', async () => {
    const env = { SERVICE_API_KEY: 'made-up-key-1234', SERVICE_REGION: 'west-of-here' };
    const script = 'console.error("Bad", process.env.SERVICE_API_KEY, "in", process.env.SERVICE_REGION)';
    const started = startProcess(process.execPath, ['-e', script], { env });
    const lastWords = keepLastWords(started, env);
    await started.exited;
    assert.equal(lastWords(), 'Bad … in west-of-here\n');
  });
});
