import { RequestError, type StopReason } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import { TurnFailure } from '../../agent/engine.ts';
import { withoutSecrets } from '../../checkout/environment.ts';
import type { Exit } from '../../checkout/process.ts';
import type { Remedy } from '../../protocol/turn.ts';
import { type AgentConfig, presetOf } from './config.ts';
import { textField } from './dialects.ts';

export function failure(message: string, remedy?: Remedy): TurnFailure {
  return new TurnFailure({ reason: 'error', message, remedy });
}

/** `lastWords` is the end of what the agent wrote to stderr. */
export function exitFailure(config: AgentConfig, exit: Exit, lastWords: string): TurnFailure {
  const { name, command } = config;
  if (exit.error) {
    const install = presetOf(config)?.install;
    if (textField(exit.error, 'code') !== 'ENOENT')
      return failure(
        t('The program "{0}" could not start: {1}', command, exit.error.message),
        'open-settings',
      );
    const message = install
      ? t('The program "{0}" was not found. Install it with "{1}", then try again.', command, install)
      : t('The program "{0}" was not found. Install it, or give its full path in tiller.agents.', command);
    return failure(message, 'open-settings');
  }
  const how = String(exit.signal ?? exit.code);
  const said = lastWords.trim().split('\n').slice(-3).join(' ').slice(-300);
  return failure(
    said
      ? t('The agent "{0}" ended unexpectedly ({1}): {2}', name, how, said)
      : t('The agent "{0}" ended unexpectedly ({1}).', name, how),
  );
}

export function needsSignIn(error: unknown): boolean {
  return error instanceof RequestError && error.code === RequestError.authRequired().code;
}

/** Puts an agent's error answer in plain words. Any other error stays as it is. */
export function explain(config: AgentConfig, error: unknown): unknown {
  if (!(error instanceof RequestError)) return error;
  const { name } = config;
  const details = textField(error.data, 'message', 'details');
  const said = details && !error.message.includes(details) ? details : error.message;
  const cause = withoutSecrets(said, config.env).slice(0, 500);
  if (!needsSignIn(error)) return failure(t('The agent "{0}" reported an error: {1}', name, cause));
  const signIn = presetOf(config)?.signIn;
  return failure(
    signIn
      ? t('The agent "{0}" needed you to sign in. Run "{1}" in a terminal, then try again.', name, signIn)
      : t('The agent "{0}" needed you to sign in ({1}). Do so in a terminal, then try again.', name, cause),
  );
}

/** For a response that ended in any way but `end_turn`. */
export function stopFailure(stopReason: StopReason | undefined): TurnFailure {
  switch (stopReason) {
    case 'max_tokens':
      return new TurnFailure({
        reason: 'output-limit',
        message: t('The reply reached the model’s output limit.'),
      });
    case 'max_turn_requests':
      return new TurnFailure({ reason: 'step-cap', message: t('The agent reached its limit of steps.') });
    case 'refusal':
      return failure(t('The agent refused to go on.'));
    default:
      return failure(t('The agent ended its response without finishing.'));
  }
}
