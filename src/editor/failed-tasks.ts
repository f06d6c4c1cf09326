import { setTimeout } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Operations } from '../sessions/operations.ts';
import { reportFailure } from './log.ts';
import { currentProblems, describeProblems } from './references/editor-text.ts';
import type { ShownSession } from './shown-session.ts';

/** A problem matcher's results reach extensions after the task's exit, and no event says that they are all in. */
const problemsDelayMs = 500;

/** Exit codes of a task that the user ended: by Ctrl+C, or by closing its terminal. */
const interrupted = new Set([129, 130, 143, 0xc000013a, -1073741510]);

export function registerFailedTasks(operations: Operations, shown: ShownSession): vscode.Disposable {
  const queueRow = async (task: vscode.Task, exitCode: number) => {
    const session = await shown.get();
    await setTimeout(problemsDelayMs);
    const problems = describeProblems(currentProblems());
    const failure = `The task "${task.name}" failed with exit code ${exitCode}. Find the cause and fix it.`;
    const folder = typeof task.scope === 'object' ? task.scope.name : '';
    await operations.call('prompt', {
      sessionId: session.id,
      intent: 'queue',
      text: problems ? `${failure}\n\nProblems in the editor:\n${problems}` : failure,
      sender: t('Tasks'),
      key: `${folder}/${task.source}/${task.name}`.slice(0, 1000),
    });
  };
  return vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
    const enabled = vscode.workspace.getConfiguration('tiller').get('queue.failedTasks') === true;
    if (enabled && exitCode && !interrupted.has(exitCode))
      queueRow(execution.task, exitCode).catch(reportFailure);
  });
}
