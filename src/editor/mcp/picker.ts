import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Server } from '../../tools/mcp/server.ts';
import type { McpServers } from '../../tools/mcp/servers.ts';
import { log, plain } from '../log.ts';
import { openSettings } from '../settings-scope.ts';
import { actionsOf, neededAction } from './actions.ts';

interface Item extends vscode.QuickPickItem {
  /** An item without one is there to be read. */
  run?: () => unknown;
}

/** Lists the servers as they change. With `name`, goes straight to what that server waits for. */
export async function showMcpServers(servers: McpServers, name: unknown): Promise<void> {
  if (!vscode.workspace.isTrusted)
    return void vscode.window.showInformationMessage(t('MCP servers run only in a trusted workspace.'));
  const named = servers.list().find((server) => server.name === name);
  const needed = named && neededAction(named);
  // What the user's own action leads to needs no notification.
  const stopWatching = servers.watch(() => {});
  await (needed ? needed.run() : showList(servers)).finally(stopWatching);
}

function showList(servers: McpServers): Promise<void> {
  const all = servers.list();
  const shown = pickLive(servers, t('MCP servers'), () => [
    ...all.map((server) => ({
      label: `$(${icons[server.state]}) ${plain(server.name)}`,
      description: plain([stateText(server), server.definition.repository?.file].filter(Boolean).join(' · ')),
      detail: server.state === 'failed' ? plain(server.lastError ?? '') : undefined,
      run: () => showServer(servers, server),
    })),
    { label: `$(gear) ${t('Add or edit servers…')}`, run: () => openSettings('tiller.mcpServers') },
  ]);
  for (const server of all) void server.sync();
  return shown;
}

function showServer(servers: McpServers, server: Server): Promise<void> {
  const { repository } = server.definition;
  const edit = () =>
    repository
      ? vscode.window.showTextDocument(vscode.Uri.file(repository.path))
      : openSettings('tiller.mcpServers');
  const section = (label: string, items: Item[]) =>
    items.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];
  const items = (): Item[] => [
    // The list then shows how it went.
    ...actionsOf(server).map(({ label, run }) => ({ label, run: () => run().then(() => showList(servers)) })),
    { label: `$(edit) ${t('Edit')}`, run: edit },
    ...section(
      t('Last error'),
      server.lastError
        ? [{ label: `$(output) ${t('Show Log')}`, detail: plain(server.lastError), run: () => log().show() }]
        : [],
    ),
    ...section(
      t('Tools'),
      server.summaries.map(({ name, description }) => ({
        label: plain(name),
        description: plain(description.replace(/\s+/g, ' ').slice(0, 200)),
      })),
    ),
  ];
  return pickLive(servers, plain(t('MCP server: {0}', server.name)), items, () => showList(servers));
}

/** A quick pick that is drawn anew whenever a server changes. Resolves when what was chosen has run. */
async function pickLive(servers: McpServers, title: string, items: () => Item[], back?: () => unknown) {
  const pick = vscode.window.createQuickPick<Item>();
  const draw = () => {
    const index = pick.items.indexOf(pick.activeItems[0]!);
    pick.items = items();
    if (pick.items[index]) pick.activeItems = [pick.items[index]];
  };
  const stopWatching = servers.watch(draw);
  const run = await new Promise<Item['run']>((resolve) => {
    pick.title = title;
    pick.buttons = back ? [vscode.QuickInputButtons.Back] : [];
    pick.onDidTriggerButton(() => resolve(back));
    pick.onDidAccept(() => pick.selectedItems[0]?.run && resolve(pick.selectedItems[0].run));
    pick.onDidHide(() => resolve(undefined));
    draw();
    pick.show();
  });
  pick.dispose();
  stopWatching();
  await run?.();
}

const icons: Record<Server['state'], string> = {
  running: 'pass',
  starting: 'loading~spin',
  failed: 'error',
  stopped: 'circle-large',
  off: 'circle-slash',
  disabled: 'circle-slash',
  approval: 'shield',
  input: 'key',
  'sign-in': 'sign-in',
};

function stateText({ state, summaries }: Server): string {
  return {
    running: t('Running, tools: {0}', summaries.length),
    starting: t('Starting'),
    failed: t('Failed'),
    stopped: t('Not started'),
    off: t('Switched off'),
    disabled: t('Disabled in its entry'),
    approval: t('Needs your approval'),
    input: t('Needs a value from you'),
    'sign-in': t('Needs you to sign in'),
  }[state];
}
