import type * as vscode from 'vscode';
import type { Operations } from '../../sessions/operations.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import type { Workspace } from '../../tools/workspace.ts';
import type { ModelAccess } from '../models/access.ts';
import type { ShownSession } from '../shown-session.ts';

/** What the panel's requests reach. */
export interface PanelParts {
  context: vscode.ExtensionContext;
  workspace: Workspace;
  models: ModelAccess;
  sessions: Sessions;
  operations: Operations;
  shown: ShownSession;
}
