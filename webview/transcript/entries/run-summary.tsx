import type { Signal } from '@preact/signals';
import { t } from '@vscode/l10n';
import type { TurnSummary } from '../../../src/protocol/transcript.ts';
import { IconButton } from '../../controls/icon-button.tsx';
import { Icon } from '../../controls/icon.tsx';
import { formatCost, formatDuration, formatNumber } from '../../host/locale.ts';
import { act } from '../../host/store.ts';
import { LineCounts } from '../diff.tsx';
import { describeEnding, filesChanged } from './ending.ts';
import { ShowMore } from './show-more.tsx';

const mostUnfolded = 20;

function sum<T>(items: T[], valueOf: (item: T) => number): number {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

function TimeAndCost({ turns }: { turns: TurnSummary[] }) {
  const cost = sum(turns, (turn) => turn.cost);
  return (
    <>
      <span>{formatDuration(sum(turns, (turn) => turn.durationMs))}</span>
      {cost > 0 && <span>{formatCost(cost)}</span>}
    </>
  );
}

function Turn({ turn }: { turn: TurnSummary }) {
  const { turnId, title, ending, files, check } = turn;
  const { icon, label } = describeEnding(ending);
  return (
    <li class="run-turn" data-outcome={ending.outcome}>
      <Icon name={icon} />
      <div>
        <div class="ellipsis" title={title}>
          {title}
        </div>
        <div class="facts muted">
          <span>{label}</span>
          {files.length > 0 && (
            <span title={files.map((file) => file.name).join('\n')}>
              {filesChanged(files.length)}{' '}
              <LineCounts
                added={sum(files, (file) => file.added)}
                removed={sum(files, (file) => file.removed)}
              />
            </span>
          )}
          {check && <span>{check === 'passed' ? t('Check passed') : t('Check failed')}</span>}
          <TimeAndCost turns={[turn]} />
        </div>
        {ending.outcome === 'failed' && <p class="aside">{ending.failure.message}</p>}
      </div>
      {files.length > 0 && (
        <IconButton
          icon="diff-multiple"
          label={t('Open the changes of "{0}"', title)}
          onClick={() => void act('openDiff', { turnId })}
        />
      )}
    </li>
  );
}

export function RunSummary({ turns, open }: { turns: TurnSummary[]; open: Signal<boolean> }) {
  const completed = turns.filter((turn) => turn.ending.outcome === 'completed').length;
  return (
    <div class="summary-box" role="group" aria-label={t('Run summary')} data-testid="run-summary">
      <div class="summary-heading">
        <span>{t('{0} of {1} turns completed', formatNumber(completed), formatNumber(turns.length))}</span>
        <div class="facts muted">
          <TimeAndCost turns={turns} />
        </div>
      </div>
      {/* The latest stay in sight: a run that went wrong did so at its end. */}
      {turns.length > mostUnfolded && (
        <ShowMore open={open} label={t('Show all {0}', formatNumber(turns.length))} />
      )}
      <ol>
        {(open.value ? turns : turns.slice(-mostUnfolded)).map((turn) => (
          <Turn key={turn.turnId} turn={turn} />
        ))}
      </ol>
    </div>
  );
}
