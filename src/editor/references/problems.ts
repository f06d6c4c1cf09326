import * as vscode from 'vscode';
import { isLikelySecret } from '../../tools/sensitive-paths.ts';

const shownProblems = 100;

export interface Problem {
  uri: vscode.Uri;
  diagnostic: vscode.Diagnostic;
}

/** The editor's errors, then its warnings. Not those of likely secrets, since a message can quote its file. */
export function currentProblems(): Problem[] {
  return vscode.languages
    .getDiagnostics()
    .filter(([uri]) => !isLikelySecret(vscode.workspace.asRelativePath(uri, false)))
    .flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => ({ uri, diagnostic })))
    .filter(({ diagnostic }) => diagnostic.severity <= vscode.DiagnosticSeverity.Warning)
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity);
}

/** For the model: one line a problem. */
export function describeProblems(problems: Problem[]): string {
  const lines = problems
    .slice(0, shownProblems)
    .map(({ uri, diagnostic: { range, severity, message, source } }) => {
      const place = `${vscode.workspace.asRelativePath(uri)}:${range.start.line + 1}:${range.start.character + 1}`;
      const level = vscode.DiagnosticSeverity[severity].toLowerCase();
      return `${place} ${level}: ${message.slice(0, 2000)}${source ? ` (${source})` : ''}`;
    });
  if (problems.length > shownProblems) lines.push(`[${problems.length - shownProblems} more]`);
  return lines.join('\n');
}
