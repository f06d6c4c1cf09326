import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { AllowedKind } from '../tools/host.ts';
import { plain } from './log.ts';

const keyOf = (kind: AllowedKind) => `alwaysAllowed.${kind}`;

export function alwaysAllowed(context: vscode.ExtensionContext, kind: AllowedKind): string[] {
  return context.workspaceState.get<string[]>(keyOf(kind), []);
}

export async function setAlwaysAllowed(
  context: vscode.ExtensionContext,
  kind: AllowedKind,
  values: string[],
) {
  await context.workspaceState.update(keyOf(kind), [...new Set(values)]);
}

/** Lets the user take back what they always allowed in this workspace. */
export async function forgetAlwaysAllowed(context: vscode.ExtensionContext): Promise<void> {
  const kinds: [AllowedKind, string][] = [
    ['command', t('Command')],
    ['check', t('Check command')],
    ['tool', t('MCP tool')],
  ];
  const items = kinds.flatMap(([allowed, description]) =>
    alwaysAllowed(context, allowed).map((value) => ({ label: plain(value), description, allowed, value })),
  );
  if (items.length === 0)
    return void vscode.window.showInformationMessage(t('Nothing is always allowed in this workspace.'));
  const placeHolder = t('Choose what Tiller should ask about again');
  for (const { value, allowed } of (await vscode.window.showQuickPick(items, {
    canPickMany: true,
    placeHolder,
  })) ?? []) {
    const kept = alwaysAllowed(context, allowed).filter((other) => other !== value);
    await setAlwaysAllowed(context, allowed, kept);
  }
}
