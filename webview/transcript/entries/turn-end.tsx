import { type Signal, useComputed } from '@preact/signals';
import { t } from '@vscode/l10n';
import type { TurnSummary } from '../../../src/protocol/transcript.ts';
import { focusComposer } from '../../composer/focus.ts';
import { Button } from '../../controls/button.tsx';
import { Icon } from '../../controls/icon.tsx';
import { formatDateTime, formatTime } from '../../host/locale.ts';
import { act, queue, readOnly, status } from '../../host/store.ts';
import { remedyLabel } from '../../queue/hold.tsx';
import { ChangedFiles } from './changed-files.tsx';
import { describeEnding } from './ending.ts';
import './turns.css';

/** With rows waiting, the hold's banner makes this offer. */
function WaitForReset({ resetAt }: { resetAt: number }) {
  const { hold, resumeAt } = queue.value!;
  if (hold) return null;
  return (
    <Button
      appearance="secondary"
      onClick={() => (resumeAt ? act('stop') : act('resume', { atReset: true }))}
    >
      {resumeAt ? t('Don’t continue at {0}', formatTime(resetAt)) : t('Continue at {0}', formatTime(resetAt))}
    </Button>
  );
}

function Ending({ turn: { ending, turnId } }: { turn: TurnSummary }) {
  const continuable = useComputed(() => status.value?.continuable);
  const canContinue = continuable.value === turnId && !readOnly.value;
  const failure = ending.outcome === 'failed' ? ending.failure : undefined;
  const remedy = canContinue ? failure?.remedy : undefined;
  const { icon, label } = describeEnding(ending);
  const interruption = t('This turn was interrupted before it finished.');
  async function carryOn() {
    if (await act('continueTurn', { turnId })) focusComposer();
  }
  return (
    <div
      class="ending"
      role="group"
      aria-label={label}
      data-outcome={ending.outcome}
      data-testid="turn-ending"
    >
      <Icon name={icon} />
      <div>
        <p>{failure?.message ?? (ending.outcome === 'interrupted' ? interruption : label)}</p>
        {failure?.resetAt !== undefined && (
          <p class="aside muted">{t('The limit resets on {0}.', formatDateTime(failure.resetAt))}</p>
        )}
        {canContinue && (
          <div class="transcript-buttons">
            {remedy && <Button onClick={() => act('remedy', { remedy })}>{remedyLabel(remedy)}</Button>}
            <Button
              appearance={remedy ? 'secondary' : 'primary'}
              title={t('Pick this turn up where it ended')}
              data-testid="continue"
              onClick={carryOn}
            >
              {t('Continue')}
            </Button>
            {failure?.resetAt !== undefined && <WaitForReset resetAt={failure.resetAt} />}
          </div>
        )}
      </div>
    </div>
  );
}

export function TurnEnd({ turn, open }: { turn: TurnSummary; open: Signal<boolean> }) {
  return (
    <>
      {turn.files.length > 0 && <ChangedFiles turn={turn} open={open} />}
      {turn.ending.outcome !== 'completed' && <Ending turn={turn} />}
    </>
  );
}
