import { type Signal, useComputed } from '@preact/signals';
import { t } from '@vscode/l10n';
import type { TurnSummary } from '../../../src/protocol/transcript.ts';
import type { Remedy } from '../../../src/protocol/turn.ts';
import { focusComposer } from '../../composer/focus.ts';
import { Button } from '../../controls/button.tsx';
import { Icon } from '../../controls/icon.tsx';
import { formatDateTime } from '../../host/locale.ts';
import { act, readOnly, status } from '../../host/store.ts';
import { ChangedFiles } from './changed-files.tsx';
import { describeEnding } from './ending.ts';
import './turns.css';

function remedyLabel(remedy: Remedy): string {
  if (remedy === 'select-model') return t('Select Model');
  return remedy === 'set-api-key' ? t('Set API Key') : t('Open Settings');
}

function Ending({ turn: { ending, turnId } }: { turn: TurnSummary }) {
  const continuable = useComputed(() => status.value?.continuable);
  const canContinue = continuable.value === turnId && !readOnly.value;
  const failure = ending.outcome === 'failed' ? ending.failure : undefined;
  const remedy = readOnly.value ? undefined : failure?.remedy;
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
        {(remedy || canContinue) && (
          <div class="transcript-buttons">
            {remedy && <Button onClick={() => act('remedy', { remedy })}>{remedyLabel(remedy)}</Button>}
            {canContinue && (
              <Button appearance={remedy ? 'secondary' : 'primary'} data-testid="continue" onClick={carryOn}>
                {t('Continue')}
              </Button>
            )}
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
