import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { McpHost, Need } from '../../tools/mcp/host.ts';
import { alwaysAllowed, setAlwaysAllowed } from '../always-allowed.ts';
import { plain } from '../log.ts';

export function createMcpHost(context: vscode.ExtensionContext): McpHost {
  return {
    secrets: context.secrets,
    switchedOff: () => alwaysAllowed(context, 'server-off'),
    setSwitchedOff: (names) => setAlwaysAllowed(context, 'server-off', names),
    offer: (need, names) => void offer(need, names),
  };
}

async function offer(need: Need, names: string[]): Promise<void> {
  const list = names.join(', ');
  const [message, button] = {
    approval: [t('This workspace has MCP servers that you have not approved: {0}', list), t('Review…')],
    input: [t('An MCP server needs a value from you: {0}', list), t('Enter Values…')],
    'sign-in': [t('An MCP server needs you to sign in: {0}', list), t('Sign In…')],
  }[need] as [string, string];
  if (await vscode.window.showInformationMessage(plain(message), button))
    await vscode.commands.executeCommand('tiller.showMcpServers', names.length === 1 ? names[0] : undefined);
}
