import { type } from 'node:os';
import type { Tool } from '../tool.ts';
import type { ToolSession } from '../toolbox.ts';
import type { Workspace } from '../workspace.ts';
import { jobsTool } from './jobs-tool.ts';
import { Jobs } from './jobs.ts';
import { runCommand } from './run-command.ts';
import { commandShell } from './shell.ts';

/** The command tools of one session. `dispose` ends every process that they started. */
export function createCommandTools(
  workspace: Workspace,
  session: ToolSession,
): { tools: Tool[]; jobs: Jobs; dispose(): Promise<void> } {
  const jobs = new Jobs(session);
  return {
    tools: [runCommand(workspace, jobs), jobsTool(jobs)],
    jobs,
    dispose: () => jobs.dispose(),
  };
}

/** For the system prompt. */
export function shellDescription(): string {
  const system = type().replace('Darwin', 'macOS').replace('Windows_NT', 'Windows');
  return `${commandShell().name} on ${system}`;
}
