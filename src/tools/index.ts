import type { createMcp } from './mcp/index.ts';
import { SessionToolbox } from './session-toolbox.ts';
import type { CreateToolbox } from './toolbox.ts';
import type { Workspace } from './workspace.ts';

/** The tools of one window. Its sessions share the MCP servers. */
export function createTools(workspace: Workspace): {
  createToolbox: CreateToolbox;
  dispose(): Promise<void>;
} {
  let mcp: Promise<ReturnType<typeof createMcp>> | undefined;

  async function mcpTools() {
    if (!mcp && Object.keys(workspace.mcpServers()).length === 0) return [];
    mcp ??= import('./mcp/index.ts').then((module) => module.createMcp(workspace));
    return (await mcp).tools();
  }

  return {
    createToolbox: (session) => new SessionToolbox(workspace, session, mcpTools),
    dispose: async () => (await mcp)?.dispose(),
  };
}
