import { t } from '@vscode/l10n';
import { Menu } from '../controls/menu.tsx';
import { formatList } from '../host/locale.ts';
import { act, environment, status } from '../host/store.ts';

/** Someone who walks away from a queue should know that the first command would stall it. */
export function ApprovalOffer() {
  const { mode, readOnly } = status.value!;
  const { trusted, projectCommands = [] } = environment.value ?? {};
  if (readOnly || !trusted || (mode !== 'ask' && mode !== 'edit')) return null;
  return (
    <div class="queue-offer" data-testid="queue-offer">
      <span class="muted">
        {mode === 'ask' ? t('Changes wait for your approval.') : t('Commands wait for your approval.')}
      </span>
      {mode === 'edit' && projectCommands.length > 0 && (
        <Menu
          icon="shield"
          class="queue-allow"
          label={t('Allow tests and builds…')}
          groups={() => [
            [
              {
                label: t('Run these without asking in this workspace'),
                detail: formatList(projectCommands),
                run: () => act('allowProjectCommands'),
              },
            ],
          ]}
        >
          {t('Allow tests and builds…')}
        </Menu>
      )}
    </div>
  );
}
