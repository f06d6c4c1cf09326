import { hash } from 'node:crypto';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { ResolveModel } from '../models/model.ts';
import type { SessionHost } from '../sessions/host.ts';
import type { createTools } from '../tools/index.ts';
import type { Workspace } from '../tools/workspace.ts';
import { createRunCheck } from './check.ts';
import { logError } from './log.ts';
import { freezeSelection } from './references/selection.ts';
import { watchSettings } from './settings.ts';

/** Everything heavy loads on first use, so that activation stays quick. */
export function createSessionHost(
  context: vscode.ExtensionContext,
  workspace: Workspace,
  resolveModel: ResolveModel,
): SessionHost & { dispose(): Promise<void> } {
  const { workspaceState } = context;
  let tools: Promise<ReturnType<typeof createTools>> | undefined;
  return {
    // Not `storageUri`, which changes while an earlier extension host of the workspace is still alive.
    root: join(context.globalStorageUri.fsPath, 'sessions', workspaceKey(workspaceState)),
    settings: watchSettings(context),
    switches: {
      get: (sessionId) => workspaceState.get<boolean>(`autoRun/${sessionId}`),
      set: (sessionId, autoRun) =>
        void workspaceState.update(`autoRun/${sessionId}`, autoRun).then(undefined, logError),
    },
    async createEngine(session, agent) {
      if (agent !== undefined)
        return (await import('./agents.ts')).createAgentEngine(session, agent, workspace);
      tools ??= import('../tools/index.ts').then((module) => module.createTools(workspace));
      const { createNativeEngine } = await import('../engines/native/engine.ts');
      return createNativeEngine(session, { resolveModel, createToolbox: (await tools).createToolbox });
    },
    runCheck: createRunCheck(
      workspace,
      () => vscode.workspace.getConfiguration('tiller').inspect('queue.checkCommand')?.globalValue,
    ),
    async resolveReferences(text, references) {
      // Before the first await: the user may select something else while the rest loads.
      const frozen = references.map((reference) =>
        reference.kind === 'selection' ? (freezeSelection() ?? reference) : reference,
      );
      const { resolveReferences } = await import('./references/resolve.ts');
      return resolveReferences(workspace, text, frozen);
    },
    async undoFile(file, blobs) {
      const { undoFile } = await import('../tools/files/undo.ts');
      return undoFile(workspace, file, blobs);
    },
    logError,
    async dispose() {
      await (await tools)?.dispose();
    },
  };
}

/**
 * Sessions belong to the workspace's first folder, so they stay when another is added. A multi-root workspace
 * remembers which folder that was, so they also stay when its folders are reordered or removed.
 */
function workspaceKey(workspaceState: vscode.Memento): string {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  const remembered = workspaceFile && workspaceState.get<string>('workspaceKey');
  if (remembered) return remembered;
  const folder = workspaceFolders?.[0];
  if (!folder) return 'no-folder';
  const key = hash('sha256', folder.uri.toString()).slice(0, 16);
  if (workspaceFile) workspaceState.update('workspaceKey', key).then(undefined, logError);
  return key;
}
