import { t } from '@vscode/l10n';
import type { Hold } from '../../src/protocol/queue.ts';
import type { Remedy } from '../../src/protocol/turn.ts';
import { Banner } from '../controls/banner.tsx';
import { Button } from '../controls/button.tsx';
import { formatDateTime, formatTime } from '../host/locale.ts';
import { act, readOnly } from '../host/store.ts';
import { actOnQueue } from './requests.ts';

export function describeHold(hold: Hold): string {
  if (hold.reason === 'restored') return t('These messages were waiting when the session was last open.');
  if (hold.reason === 'editing') return t('The queue waits until you save or cancel your edit.');
  return hold.message;
}

export function remedyLabel(remedy: Remedy): string {
  return {
    'select-model': t('Select Model'),
    'set-api-key': t('Set API Key'),
    'open-settings': t('Open Settings'),
  }[remedy];
}

function formatMoment(at: number): string {
  return new Date(at).toDateString() === new Date().toDateString() ? formatTime(at) : formatDateTime(at);
}

export function HoldBanner({ hold, resumeAt }: { hold: Hold; resumeAt: number | undefined }) {
  const { remedy, resetAt } = 'message' in hold ? hold : {};
  const text = describeHold(hold);
  return (
    <Banner
      kind={'message' in hold ? 'warning' : 'info'}
      icon="debug-pause"
      text={resumeAt ? t('{0} The queue resumes at {1}.', text, formatMoment(resumeAt)) : text}
      data-testid="queue-hold"
    >
      {hold.reason !== 'editing' && !readOnly.value && (
        <>
          {remedy && <Button onClick={() => act('remedy', { remedy })}>{remedyLabel(remedy)}</Button>}
          <Button
            appearance={remedy ? 'secondary' : 'primary'}
            title={t('Go on with the next queued message')}
            data-testid="queue-resume"
            onClick={() => actOnQueue('resume')}
          >
            {t('Resume')}
          </Button>
          {resetAt !== undefined && !resumeAt && (
            <Button appearance="secondary" onClick={() => actOnQueue('resume', { atReset: true })}>
              {t('Resume at {0}', formatMoment(resetAt))}
            </Button>
          )}
        </>
      )}
    </Banner>
  );
}
