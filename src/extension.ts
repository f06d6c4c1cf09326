import type * as vscode from 'vscode';
import type { TillerApi } from './api.d.ts';
import { createApi } from './editor/api.ts';
import { registerBlobFiles } from './editor/blob-files.ts';
import { registerCommands } from './editor/commands/register.ts';
import { registerFailedTasks } from './editor/failed-tasks.ts';
import { registerLanguage } from './editor/language.ts';
import { createModelAccess } from './editor/models/access.ts';
import { Panel } from './editor/panel/panel.ts';
import { registerIndicators } from './editor/progress/indicators.ts';
import { registerNotifications } from './editor/progress/notifications.ts';
import { registerQuickFix } from './editor/quick-fix.ts';
import { createSessionHost } from './editor/session-host.ts';
import { ShownSession } from './editor/shown-session.ts';
import { createWorkspace } from './editor/workspace.ts';
import { createOperations } from './sessions/operations.ts';
import { Sessions } from './sessions/sessions.ts';

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(context: vscode.ExtensionContext): TillerApi {
  const workspace = createWorkspace(context);
  const models = createModelAccess(context);
  const host = createSessionHost(context, workspace, models.resolve);
  const sessions = new Sessions(host);
  const operations = createOperations(sessions);
  const shown = new ShownSession(sessions);
  const parts = { context, workspace, models, sessions, operations, shown };
  const panel = new Panel(parts);
  context.subscriptions.push(
    registerLanguage(context),
    panel,
    registerCommands(parts, panel),
    registerIndicators(sessions, shown, panel),
    registerNotifications(sessions, panel),
    registerBlobFiles(sessions),
    registerQuickFix(),
    registerFailedTasks(operations, shown),
  );
  shutDown = () => Promise.all([sessions.dispose(), host.dispose()]);
  return createApi(sessions, operations, shown);
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
