import { basename } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import type { Workspace } from '../../src/tools/workspace.ts';

/**
 * A workspace on real folders, with no editor. A test sets what the editor would know through `state`:
 * `unsaved` maps a real path to the text of its buffer.
 */
export function folderWorkspace(...dirs: string[]) {
  const state = {
    trusted: true,
    encoding: 'utf8',
    unsaved: new Map<string, string>(),
    allowedCommands: [] as string[],
    always: { command: [] as string[], tool: [] as string[], check: [] as string[] },
    userSkillFolders: [] as string[],
    commandTimeoutSeconds: 600,
    mcpServers: {} as Record<string, unknown>,
    warnings: [] as string[],
    log: [] as string[],
  };
  const workspace: Workspace = {
    folders: () => dirs.map((path) => ({ name: basename(path), path })),
    trusted: () => state.trusted,
    userSkillFolders: () => state.userSkillFolders,
    ripgrep: rgPath,
    encoding: () => state.encoding,
    unsavedBuffer(path) {
      const text = state.unsaved.get(path);
      if (text === undefined) return undefined;
      return {
        text,
        async replace(next) {
          if (state.unsaved.get(path) !== text) return false;
          state.unsaved.set(path, next);
          return true;
        },
      };
    },
    unsavedPaths: () => [...state.unsaved.keys()],
    async diagnosticsCausedBy(_paths, write) {
      await write();
      return [];
    },
    allowedCommands: () => [...state.allowedCommands, ...state.always.command],
    alwaysAllowed: (kind) => state.always[kind],
    allowAlways: async (kind, values) => void state.always[kind].push(...values),
    commandTimeoutSeconds: () => state.commandTimeoutSeconds,
    mcpServers: () => state.mcpServers,
    warn: (message) => void state.warnings.push(message),
    log: (message) => void state.log.push(message),
  };
  return { ...workspace, state };
}
