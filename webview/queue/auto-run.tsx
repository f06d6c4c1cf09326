import { t } from '@vscode/l10n';
import type { QueueSnapshot } from '../../src/protocol/queue.ts';
import { Switch } from '../controls/switch.tsx';
import { queue, readOnly } from '../host/store.ts';
import { actOnQueue, requestsInFlight } from './requests.ts';

export function describeAutoRun({ autoRun, hold }: QueueSnapshot): string {
  if (!autoRun) return t('Queued messages wait; a running turn finishes.');
  return hold ? t('Queued messages are held for now.') : t('Queued messages run one by one.');
}

export function AutoRunSwitch(props: { 'aria-describedby': string; 'data-testid'?: string }) {
  const { autoRun, cancelling } = queue.value!;
  return (
    <Switch
      label={t('Auto-run')}
      checked={autoRun}
      disabled={requestsInFlight.value > 0 || cancelling !== undefined || readOnly.value}
      onChange={(enabled) => actOnQueue('setAutoRun', { enabled })}
      {...props}
    />
  );
}
