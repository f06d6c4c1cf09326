import { t } from '@vscode/l10n';
import type { TurnEnding } from '../../../src/protocol/turn.ts';
import { formatNumber } from '../../host/locale.ts';

export function describeEnding({ outcome }: TurnEnding): { icon: string; label: string } {
  switch (outcome) {
    case 'completed':
      return { icon: 'pass', label: t('Completed') };
    case 'failed':
      return { icon: 'error', label: t('Failed') };
    case 'stopped':
      return { icon: 'stop-circle', label: t('Stopped') };
    case 'replaced':
      return { icon: 'stop-circle', label: t('Stopped by Send Now') };
    case 'interrupted':
      return { icon: 'warning', label: t('Interrupted') };
  }
}

export function filesChanged(count: number): string {
  return count === 1 ? t('1 file changed') : t('{0} files changed', formatNumber(count));
}
