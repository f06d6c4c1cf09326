import { resolve } from 'node:path';
import { t } from '@vscode/l10n';
import type { Mode } from '../../protocol/settings.ts';
import { commandPermission } from '../../tools/commands/policy.ts';
import { editPermission, type PlannedFile } from '../../tools/files/edit-plan.ts';
import { readPermission } from '../../tools/files/permissions.ts';
import { locate, startFolder } from '../../tools/paths.ts';
import { allow } from '../../tools/tool.ts';
import type { Permission } from '../../tools/toolbox.ts';
import type { Workspace } from '../../tools/workspace.ts';
import { commandOf, diffsOf, isChange, outputOf, pathsOf, type Report, textsOf } from './call-view.ts';
import { textField } from './fields.ts';

export const forbiddenInPlan: Permission = {
  kind: 'forbid',
  reason: 'the session is in plan mode, which is read-only. Say what you would change instead.',
};

/** Judges an agent's call as our own tool's would be. What it does not describe well enough, asks. */
export function callPermission(report: Report, mode: Mode, workspace: Workspace): Permission {
  if (mode === 'plan' && (isChange(report) || report.kind === 'switch_mode')) return forbiddenInPlan;
  if (mode === 'full') return allow;
  const command = commandOf(report);
  if (command !== undefined) {
    const folder = textField(report.rawInput, 'cwd', 'workdir', 'dir_path', 'directory') ?? '.';
    // The agent chooses its own shell, and what is one quoted word to bash can be two commands to PowerShell.
    const shell = process.platform === 'win32' ? 'PowerShell' : 'bash';
    return commandPermission(command, resolve(startFolder(workspace), folder), mode, workspace, shell);
  }
  const paths = pathsOf(report);
  if (paths.length > 0 && report.kind === 'edit') return agentEditPermission(report, mode, workspace);
  if (paths.length > 0 && report.kind === 'read') {
    return readPermission(
      paths.map((path) => locate(workspace, path)),
      mode,
    );
  }
  return askAbout(report);
}

export function askAbout(report: Report, reason?: string): Permission {
  const input = report.rawInput === undefined ? '' : JSON.stringify(report.rawInput, undefined, 2);
  const lines = [report.title, ...pathsOf(report), outputOf(report), input === '{}' ? '' : input];
  const detail = lines.filter(Boolean).join('\n');
  return { kind: 'ask', card: { title: t('Let the agent do this?'), reason, detail } };
}

function agentEditPermission(report: Report, mode: Mode, workspace: Workspace): Permission {
  const files = pathsOf(report).flatMap((path) => {
    const diffs = diffsOf(report).filter((diff) => diff.path === path);
    const place = locate(workspace, path);
    return (diffs.length > 0 ? diffs.map(textsOf) : [[]]).map(([before, after]): PlannedFile => ({
      place,
      before,
      after,
      seen: 'current',
    }));
  });
  const permission = editPermission({ files, places: files.map(({ place }) => place), edits: [] }, mode);
  // With no diff to show, the card has the agent's own description.
  if (permission.kind !== 'ask' || diffsOf(report).length > 0) return permission;
  return askAbout(report, permission.card.reason);
}
