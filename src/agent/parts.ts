import type { UserMessage } from '../protocol/message.ts';
import type { Mode, Settings, Thinking } from '../protocol/settings.ts';
import type { Engine, RunCheck, Turn } from './engine.ts';
import type { Journal } from './journal.ts';

/** What the loop is given to work with. */
export interface LoopParts {
  journal: Journal;
  /** Shows what is streaming, ahead of the log. */
  live: Pick<Turn, 'stream' | 'streamOutput'>;
  settings(): Settings;
  engineFor(model: string): Promise<Engine>;
  /** The prompt-submit hooks. Resolves to the message, perhaps rewritten, or rejects with why it is refused. */
  submitPrompt(message: UserMessage): Promise<UserMessage>;
  runCheck: RunCheck;
}

interface CurrentOptions {
  model: string | undefined;
  mode: Mode;
  thinking: Thinking;
  checkEnabled: boolean;
}

/** A session follows the settings until its first turn, or the user, gives it values of its own. */
export function currentOptions(parts: Pick<LoopParts, 'journal' | 'settings'>): CurrentOptions {
  const { options } = parts.journal.state;
  const settings = parts.settings();
  return {
    model: options.model ?? settings.model,
    mode: settings.trusted ? (options.mode ?? settings.mode) : 'plan',
    thinking: options.thinking ?? 'medium',
    checkEnabled: options.checkEnabled ?? true,
  };
}
