import { t } from '@vscode/l10n';
import { Icon } from '../controls/icon.tsx';
import { formatCompact, formatCost, formatNumber, formatPercent } from '../host/locale.ts';
import { status } from '../host/store.ts';

export function UsageButton({ open, toggle }: { open: boolean; toggle: () => void }) {
  const { usage, context } = status.value!;
  if (usage.requests === 0 && !context) return null;
  const share = context && context.size > 0 ? Math.min(1, context.used / context.size) : 0;
  return (
    <button
      type="button"
      class="icon-button usage-button"
      title={t('Context used, tokens and cost')}
      data-testid="usage"
      aria-expanded={open}
      onClick={toggle}
    >
      <span class="visually-hidden">{t('Context used')}</span>
      {context ? <span class="usage-ring" style={{ '--share': `${share}turn` }} /> : <Icon name="graph" />}
      {context && <span>{formatPercent(share)}</span>}
      {usage.cost > 0 && <span class="usage-cost">{formatCost(usage.cost)}</span>}
    </button>
  );
}

export function UsageDetails() {
  const { usage, context } = status.value!;
  const input = usage.input + usage.cacheRead + usage.cacheWrite;
  const figures = [
    context && [t('Context used'), t('{0} of {1}', formatCompact(context.used), formatCompact(context.size))],
    [usage.estimated ? t('Input tokens (estimated)') : t('Input tokens'), formatNumber(input)],
    [usage.estimated ? t('Output tokens (estimated)') : t('Output tokens'), formatNumber(usage.output)],
    !usage.estimated && [t('Cache hits'), formatPercent(input > 0 ? usage.cacheRead / input : 0)],
    [t('Requests'), formatNumber(usage.requests)],
    !usage.estimated && [t('Cost'), usage.cost > 0 ? formatCost(usage.cost) : t('No price known')],
  ];
  return (
    <dl class="usage-details" data-testid="usage-details">
      {figures.map(
        (figure) =>
          figure && (
            <div key={figure[0]}>
              <dt class="muted">{figure[0]}</dt>
              <dd>{figure[1]}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
