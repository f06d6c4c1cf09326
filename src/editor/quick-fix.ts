import { t } from '@vscode/l10n';
import * as vscode from 'vscode';

/** Offers, in the light bulb, to queue a fix for the errors and warnings at the cursor. */
export function registerQuickFix(): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(document, _range, context) {
      const diagnostics = context.diagnostics.filter(
        ({ severity }) => severity <= vscode.DiagnosticSeverity.Warning,
      );
      if (diagnostics.length === 0) return [];
      const action = new vscode.CodeAction(t('Queue a fix with Tiller'), vscode.CodeActionKind.QuickFix);
      action.diagnostics = diagnostics;
      action.command = {
        command: 'tiller.queueFix',
        title: action.title,
        arguments: [document, diagnostics],
      };
      return [action];
    },
  };
  return vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, provider, {
    providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
  });
}
