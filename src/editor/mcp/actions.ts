// What the user can do with an MCP server, and the dialogs that it takes.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { causeOf, Refusal } from '../../protocol/errors.ts';
import type { Input } from '../../tools/mcp/definitions.ts';
import type { Browser } from '../../tools/mcp/host.ts';
import type { Server } from '../../tools/mcp/server.ts';
import { plain } from '../log.ts';

export interface Action {
  label: string;
  run: () => Promise<unknown>;
}

/** What the server waits for the user to do, if anything. */
export function neededAction(server: Server): Action | undefined {
  switch (server.state) {
    case 'approval':
      return { label: `$(shield) ${t('Review…')}`, run: () => review(server) };
    case 'input':
      return inputAction(server);
    case 'sign-in':
      return { label: `$(sign-in) ${t('Sign In…')}`, run: () => signIn(server) };
    default:
      return undefined;
  }
}

export function actionsOf(server: Server): Action[] {
  const { state, definition } = server;
  if (state === 'disabled') return [];
  if (state === 'off') return [{ label: `$(play) ${t('Switch On')}`, run: () => server.setSwitch(true) }];
  const needed = neededAction(server);
  return [
    needed ?? { label: `$(debug-restart) ${t('Restart')}`, run: () => server.restart() },
    { label: `$(debug-stop) ${t('Switch Off')}`, run: () => server.setSwitch(false) },
    ...(definition.inputs.length > 0 && state !== 'approval' && state !== 'input'
      ? [inputAction(server)]
      : []),
    ...(server.isSignedIn ? [{ label: `$(sign-out) ${t('Sign Out')}`, run: () => server.signOut() }] : []),
  ];
}

async function review(server: Server): Promise<void> {
  const { file, text } = server.definition.repository!;
  const [allow, never] = [t('Allow'), t('Switch Off')];
  const warning = t(
    'It comes from {0}. It can run programs and read your environment variables, as you can. Tiller asks again if this text changes.',
    file,
  );
  // The dialog would collapse ordinary spaces.
  const indented = text.replace(/ {2,}/g, (spaces) => '\u00a0'.repeat(spaces.length));
  const chosen = await vscode.window.showWarningMessage(
    plain(t('Use this workspace’s MCP server "{0}"?', server.name)),
    { modal: true, detail: `${warning}\n\n${indented}` },
    allow,
    never,
  );
  if (chosen === never) return server.setSwitch(false);
  if (chosen !== allow) return;
  await server.approve();
  if (server.state === 'input') await askForInputs(server);
}

function inputAction(server: Server): Action {
  return { label: `$(key) ${t('Enter Values…')}`, run: () => askForInputs(server) };
}

async function askForInputs(server: Server): Promise<void> {
  const values = new Map<string, string>();
  for (const input of server.definition.inputs) {
    const value = await askFor(input, plain(t('MCP server: {0}', server.name)));
    if (value === undefined) return;
    values.set(input.id, value);
  }
  await server.setInputs(values);
}

async function askFor(input: Input, title: string): Promise<string | undefined> {
  const prompt = plain(input.description ?? input.id);
  const common = { title, ignoreFocusOut: true };
  if (input.options) {
    const items = input.options
      .map((option) => (typeof option === 'string' ? { label: option, value: option } : option))
      .map(({ label, value }) => ({ label: plain(label), value }));
    return (await vscode.window.showQuickPick(items, { ...common, placeHolder: prompt }))?.value;
  }
  // One that nothing describes is most likely a key.
  const password = input.password ?? input.description === undefined;
  return vscode.window.showInputBox({ ...common, prompt, password, value: input.default });
}

const browser: Browser = {
  reach: async (url) => (await vscode.env.asExternalUri(vscode.Uri.parse(url))).toString(true),
  open: async (url) => vscode.env.openExternal(vscode.Uri.parse(url)),
};

async function signIn(server: Server): Promise<void> {
  const title = plain(t('Sign in to "{0}" in your browser.', server.name));
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  await vscode.window.withProgress(options, async (_progress, token) => {
    const cancel = new AbortController();
    token.onCancellationRequested(() => cancel.abort());
    try {
      await server.signIn(browser, cancel.signal);
    } catch (error) {
      if (cancel.signal.aborted) return;
      const cause = causeOf(error).slice(0, 300);
      throw new Refusal('invalid-request', t('Could not sign in to "{0}". {1}', server.name, cause));
    }
  });
}
