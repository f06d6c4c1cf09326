import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import { TurnFailure } from '../../agent/engine.ts';
import type { NamedServer } from '../../tools/mcp/config.ts';

const schema = z.object({
  name: z.string().check(z.minLength(1)),
  command: z.string().check(z.minLength(1)),
  args: z._default(z.array(z.string()), []),
  env: z._default(z.record(z.string(), z.string()), {}),
  silenceSeconds: z._default(z.number().check(z.positive(), z.maximum(86_400)), 900),
});

/** An entry of `tiller.agents`. */
export type AgentConfig = z.infer<typeof schema>;

/** What an agent is started with. If any of it changes, so does the process. */
export interface Setup {
  config: AgentConfig;
  servers: NamedServer[];
}

export interface Preset {
  label: string;
  entry: { name: string; command: string; args?: string[] };
  /** What the user runs in a terminal. Tiller never does. */
  install: string;
  signIn: string;
}

export const presets: Preset[] = [
  {
    label: 'Codex',
    entry: { name: 'codex', command: 'codex-acp' },
    install: 'npm install -g @agentclientprotocol/codex-acp @openai/codex',
    signIn: 'codex login',
  },
  {
    label: 'Claude',
    entry: { name: 'claude', command: 'claude-agent-acp' },
    install: 'npm install -g @agentclientprotocol/claude-agent-acp',
    signIn: 'claude-agent-acp --cli auth login',
  },
  {
    label: 'Gemini CLI',
    entry: { name: 'gemini', command: 'gemini', args: ['--acp'] },
    install: 'npm install -g @google/gemini-cli',
    signIn: 'gemini',
  },
  {
    label: 'opencode',
    entry: { name: 'opencode', command: 'opencode', args: ['acp'] },
    install: 'npm install -g opencode-ai',
    signIn: 'opencode auth login',
  },
];

export function presetOf({ command }: AgentConfig): Preset | undefined {
  const program = /([^/\\]*?)(\.cmd|\.exe)?$/i.exec(command)?.[1];
  return presets.find(({ entry }) => entry.command === program);
}

/** `setting` is `tiller.agents` as the user wrote it. */
export function agentNames(setting: unknown): string[] {
  return entriesOf(setting).flatMap((entry) => nameOf(entry) ?? []);
}

export function findAgent(setting: unknown, name: string): AgentConfig {
  const entry = entriesOf(setting).find((candidate) => nameOf(candidate) === name);
  if (!entry) {
    const message = t('There was no agent named "{0}".', name);
    throw new TurnFailure({ reason: 'error', message, remedy: 'select-model' });
  }
  const parsed = z.safeParse(schema, entry);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join('.') ?? '';
  const message = t('The agent "{0}" in tiller.agents had a missing or invalid "{1}".', name, field);
  throw new TurnFailure({ reason: 'error', message, remedy: 'open-settings' });
}

export function entriesOf(setting: unknown): unknown[] {
  return Array.isArray(setting) ? setting : [];
}

function nameOf(entry: unknown): string | undefined {
  return z.safeParse(z.pick(schema, { name: true }), entry).data?.name;
}
