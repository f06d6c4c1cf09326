import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { RunCheck, Turn } from '../agent/engine.ts';
import type { Workspace } from '../tools/workspace.ts';

export function createRunCheck(workspace: Workspace): RunCheck {
  /** A command that came with the repository asks once, in every mode: the user never chose it. */
  async function mayRun(command: string, turn: Turn): Promise<boolean> {
    if (!workspace.trusted()) return false;
    const own = vscode.workspace
      .getConfiguration('tiller')
      .inspect<string>('queue.checkCommand')?.globalValue;
    if (own?.trim() === command.trim() || workspace.alwaysAllowed('check').includes(command)) return true;
    const verdict = await turn.approve({
      title: t('Run this workspace’s check command?'),
      reason: t(
        'It comes from the workspace’s settings. Once allowed, it runs after every turn that changes something.',
      ),
      detail: command,
    });
    if (!verdict || verdict.decision === 'deny') return false;
    await workspace.allowAlways('check', [command]);
    return true;
  }

  return async (command, turn, onOutput) => {
    if (!(await mayRun(command, turn))) return 'denied';
    const [{ resultText, startCommand }, { startFolder }] = await Promise.all([
      import('../tools/commands/command.ts'),
      import('../tools/paths.ts'),
    ]);
    turn.signal.throwIfAborted();
    const { result } = startCommand(command, {
      cwd: startFolder(workspace),
      timeoutSeconds: workspace.commandTimeoutSeconds(),
      signal: turn.signal,
      onOutput,
    });
    const ended = await result;
    return { passed: ended.status === 'done', output: resultText(ended) };
  };
}
