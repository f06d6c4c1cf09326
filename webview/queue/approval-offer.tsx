import { t } from '@vscode/l10n';
import { Button } from '../controls/button.tsx';
import { formatList } from '../host/locale.ts';
import { act, environment, status } from '../host/store.ts';

/** Someone who walks away from a queue should know that the first command would stall it. */
export function ApprovalOffer() {
  const { mode, readOnly } = status.value!;
  const { trusted, projectCommands = [] } = environment.value ?? {};
  if (readOnly || !trusted || (mode !== 'ask' && mode !== 'edit')) return null;
  return (
    <p class="queue-offer" data-testid="queue-offer">
      <span class="muted">
        {mode === 'ask' ? t('Each change will wait for approval.') : t('Commands may wait for approval.')}
      </span>
      {mode === 'edit' && projectCommands.length > 0 && (
        <Button
          appearance="link"
          title={t('Let these commands run without asking in this workspace')}
          onClick={() => act('allowProjectCommands')}
        >
          {t('Allow {0}', formatList(projectCommands))}
        </Button>
      )}
    </p>
  );
}
