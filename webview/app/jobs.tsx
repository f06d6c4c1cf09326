import { t } from '@vscode/l10n';
import { focusComposer } from '../composer/focus.ts';
import { IconButton } from '../controls/icon-button.tsx';
import { Icon } from '../controls/icon.tsx';
import { act, status } from '../host/store.ts';

/** What the model has left running, such as a dev server. Stop does not end these. */
export function Jobs() {
  const { jobs } = status.value!;
  if (jobs.length === 0) return null;
  return (
    <ul class="jobs" aria-label={t('Background jobs')}>
      {jobs.map(({ id, command }) => (
        <li key={id} data-testid="job">
          <Icon name="terminal" />
          <span class="job-text" title={command}>
            {t('Still running: {0}', command)}
          </span>
          <IconButton
            icon="stop-circle"
            label={t('Stop this job')}
            onClick={() => {
              void act('stopJob', { jobId: id });
              focusComposer();
            }}
          />
        </li>
      ))}
    </ul>
  );
}
