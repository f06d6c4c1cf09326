import { memo } from 'preact/compat';
import { Icon } from '../../controls/icon.tsx';
import type { Row } from '../list/rows.ts';
import type { Slot } from '../list/slot.ts';
import { AssistantMessage } from './assistant-message.tsx';
import { Call } from './call.tsx';
import { ContextMarker } from './context-marker.tsx';
import { LookGroup } from './look-group.tsx';
import { RunSummary } from './run-summary.tsx';
import { TurnEnd } from './turn-end.tsx';
import { LoggedMessage } from './user-message.tsx';
import './entries.css';

function EntryView({ slot }: { slot: Slot }) {
  const entry = slot.entry.value;
  switch (entry.kind) {
    case 'user':
      return <LoggedMessage entry={entry} open={slot.open} />;
    case 'assistant':
      return <AssistantMessage entry={entry} slot={slot} />;
    case 'call':
      return <Call call={entry.call} open={slot.open} />;
    case 'note':
      return (
        <p class="remark muted">
          <Icon name="info" />
          <span>{entry.text}</span>
        </p>
      );
    case 'context':
      return <ContextMarker entry={entry} slot={slot} />;
    case 'turn-end':
      return <TurnEnd turn={entry.turn} open={slot.open} />;
    case 'run-summary':
      return <RunSummary turns={entry.turns} open={slot.open} />;
  }
}

export const RowView = memo(
  ({ row: { shape, slots } }: { row: Row }) => (
    <div class="transcript-row" data-entry={slots[0].index}>
      {shape === 'look' ? <LookGroup slots={slots} /> : <EntryView slot={slots[0]} />}
    </div>
  ),
  ({ row: a }, { row: b }) =>
    a.shape === b.shape && a.slots[0] === b.slots[0] && a.slots.length === b.slots.length,
);
