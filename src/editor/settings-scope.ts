// On a remote, and code-server is one, the editor reads a machine-scoped setting from the remote's settings only.
// One in User settings is ignored, or seems to work after a reload and goes when any other setting changes.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { reportFailure } from './log.ts';

interface Manifest {
  contributes: { configuration: { properties: Record<string, { scope?: string }> } };
}

/** The editor gives these two, though its stable typings don't name them yet. */
type Values = { globalLocalValue?: unknown; globalRemoteValue?: unknown } | undefined;

/** Opens the page of settings that has all of Tiller's. */
export async function openSettings(query: string): Promise<undefined> {
  const page = vscode.env.remoteName ? 'openRemoteSettings' : 'openSettings';
  await vscode.commands.executeCommand(`workbench.action.${page}`, { query });
  return undefined;
}

export function registerScopeWarning({ extension }: vscode.ExtensionContext): vscode.Disposable {
  if (!vscode.env.remoteName) return vscode.Disposable.from();
  const { properties } = (extension.packageJSON as Manifest).contributes.configuration;
  const unsaid = new Set(Object.keys(properties).filter((key) => properties[key]?.scope === 'machine'));
  const warn = (isMisplaced: (key: string) => boolean) => {
    const keys = [...unsaid].filter(isMisplaced);
    for (const key of keys) unsaid.delete(key);
    if (keys.length > 0) offerRemoteSettings(keys).catch(reportFailure);
  };
  warn(
    (key) => valuesOf(key)?.globalLocalValue !== undefined && valuesOf(key)?.globalRemoteValue === undefined,
  );
  // The editor does not pass on a value that is typed there, so only the file shows it.
  return vscode.workspace.onDidSaveTextDocument((document) => {
    if (!/\/User\/(profiles\/[^/]+\/)?settings\.json$/.test(document.uri.path)) return;
    const text = document.getText().replaceAll(/^\s*\/\/.*/gm, '');
    warn((key) => text.includes(`"${key}"`));
  });
}

function valuesOf(key: string): Values {
  return vscode.workspace.getConfiguration().inspect(key) as Values;
}

async function offerRemoteSettings(keys: string[]): Promise<void> {
  // They are read now, because the first change of a setting takes them away.
  const values = keys.map((key) => valuesOf(key));
  const canCopy = values.every(
    (value) => value?.globalLocalValue !== undefined && value.globalRemoteValue === undefined,
  );
  const message = t('{0} can’t be set in User settings here, only in Remote settings.', keys.join(', '));
  const action = canCopy ? t('Copy to Remote Settings') : t('Open Remote Settings');
  if (!(await vscode.window.showWarningMessage(message, action))) return;
  if (!canCopy) return vscode.commands.executeCommand('workbench.action.openRemoteSettingsFile');
  for (const [index, key] of keys.entries())
    await vscode.workspace
      .getConfiguration()
      .update(key, values[index]?.globalLocalValue, vscode.ConfigurationTarget.Global);
}
