import { t } from '@vscode/l10n';
import type { RunCheck, Turn } from '../agent/engine.ts';
import type { Workspace } from '../tools/workspace.ts';

/** `ownCommand` gives the one in the user's settings, which needs no approval. */
export function createRunCheck(workspace: Workspace, ownCommand: () => unknown): RunCheck {
  /** A command that came with the repository asks once, in every mode: the user never chose it. */
  async function mayRun(command: string, turn: Turn): Promise<boolean> {
    if (!workspace.trusted()) return false;
    const own = ownCommand();
    const isOwn = typeof own === 'string' && own.trim() === command;
    if (isOwn || workspace.alwaysAllowed('check').includes(command)) return true;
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
