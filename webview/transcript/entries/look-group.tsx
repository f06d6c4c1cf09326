import { t } from '@vscode/l10n';
import { formatNumber } from '../../host/locale.ts';
import type { Row } from '../list/rows.ts';
import { Call } from './call.tsx';
import { Disclosure } from './disclosure.tsx';

const mostUnfolded = 3;

/** Consecutive reads and searches. Folding hides only those that simply ran. */
export function LookGroup({ slots }: Pick<Row, 'slots'>) {
  const calls = slots.flatMap((slot) => {
    const entry = slot.entry.value;
    return entry.kind === 'call' ? [{ slot, call: entry.call }] : [];
  });
  const { groupOpen } = slots[0];
  const folds = calls.length > mostUnfolded;
  const count = formatNumber(calls.length);
  const reads = calls.filter(({ call }) => call.kind === 'read').length;
  let label = t('{0} reads and searches', count);
  if (reads === calls.length) label = t('{0} reads', count);
  if (reads === 0) label = t('{0} searches', count);
  return (
    <>
      {folds && <Disclosure open={groupOpen} label={label} />}
      <div class={folds ? 'unfolded' : undefined}>
        {calls.map(({ slot, call }) => (
          <Call
            key={slot.index}
            call={call}
            open={slot.open}
            hidden={folds && !groupOpen.value && !slot.open.value && call.status === 'done'}
          />
        ))}
      </div>
    </>
  );
}
