import * as vscode from 'vscode';
import { type Endpoint, readEndpoints } from '../../models/endpoints.ts';

function entries(): unknown[] {
  const setting = vscode.workspace.getConfiguration('tiller').get('endpoints');
  return Array.isArray(setting) ? setting : [];
}

export function configuredEndpoints(): ReturnType<typeof readEndpoints> {
  return readEndpoints(entries());
}

/** The other entries stay as the user wrote them, faulty ones too. */
export async function addEndpoint(endpoint: Endpoint): Promise<void> {
  await vscode.workspace
    .getConfiguration('tiller')
    .update('endpoints', [...entries(), endpoint], vscode.ConfigurationTarget.Global);
}

export async function openEndpointSetting(): Promise<undefined> {
  await vscode.commands.executeCommand('workbench.action.openSettings', 'tiller.endpoints');
  return undefined;
}
