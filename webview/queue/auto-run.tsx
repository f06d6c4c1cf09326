import { t } from '@vscode/l10n';
import { Switch } from '../controls/switch.tsx';
import { queue, readOnly } from '../host/store.ts';
import { actOnQueue, requestsInFlight } from './requests.ts';

export function describeAutoRun(on: boolean): string {
  return on ? t('Queued messages run one by one.') : t('Queued messages wait; a running turn finishes.');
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
