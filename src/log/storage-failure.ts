import { t } from '@vscode/l10n';
import { messageOf, Refusal } from '../protocol/errors.ts';

export function storageFailure(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  return new Refusal('storage-failed', t('The session could not be saved: {0}', messageOf(error)));
}
