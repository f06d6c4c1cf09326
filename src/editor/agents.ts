import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { agentNames, entriesOf, type Preset, presets } from '../engines/acp/config.ts';
import { openSettings } from './settings-scope.ts';

interface AgentChoice extends vscode.QuickPickItem {
  choose: () => Promise<string | undefined>;
}

function agents(): unknown {
  return vscode.workspace.getConfiguration('tiller').get('agents');
}

/** For Select Model: the agents in the settings, then the presets that are not. Choosing starts nothing. */
export function agentChoices(): AgentChoice[] {
  const names = agentNames(agents());
  return [
    ...names.map((name) => ({ label: `agent/${name}`, choose: async () => `agent/${name}` })),
    ...presets
      .filter(({ entry }) => !names.includes(entry.name))
      .map((preset) => ({
        label: preset.label,
        description: t('Runs "{0}", which you install', commandLine(preset)),
        choose: () => addPreset(preset),
      })),
    { label: t('Another ACP agent…'), choose: () => openSettings('tiller.agents') },
  ];
}

function commandLine({ entry }: Preset): string {
  return [entry.command, ...(entry.args ?? [])].join(' ');
}

/** The other entries stay as the user wrote them, faulty ones too. */
async function addPreset({ entry }: Preset): Promise<string> {
  await vscode.workspace
    .getConfiguration('tiller')
    .update('agents', [...entriesOf(agents()), entry], vscode.ConfigurationTarget.Global);
  return `agent/${entry.name}`;
}
