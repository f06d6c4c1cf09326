import { shellDescription } from '../commands/index.ts';
import type { Workspace } from '../workspace.ts';
import { instructionsIn } from './instructions.ts';
import { describeSkills } from './skills.ts';

/** The system prompt's part about this project. */
export function describeProject(workspace: Workspace): string {
  return [
    `${describeFolders(workspace)}\nShell: ${shellDescription()}`,
    ...workspace.folders().map((folder) => instructionsIn(workspace, folder.path)),
    describeSkills(workspace),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describeFolders(workspace: Workspace): string {
  const [first, ...others] = workspace.folders();
  if (!first) return 'No folder is open. Use absolute paths.';
  if (others.length === 0) return `Workspace: ${first.path} (relative paths and commands start here)`;
  return [
    "Workspace folders. Start a relative path with its folder's name. Commands start in the first.",
    ...[first, ...others].map(({ name, path }) => `- ${name}: ${path}`),
  ].join('\n');
}
