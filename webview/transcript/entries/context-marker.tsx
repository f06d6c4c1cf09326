import { t } from '@vscode/l10n';
import type { Entry } from '../../../src/protocol/transcript.ts';
import type { Slot } from '../list/slot.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Disclosure } from './disclosure.tsx';

export function ContextMarker({ entry, slot }: { entry: Extract<Entry, { kind: 'context' }>; slot: Slot }) {
  const label = entry.change === 'compacted' ? t('Context compacted') : t('Context cleared');
  const summary = slot.open.value ? slot.markdown('text') : undefined;
  return (
    <>
      <div class="context-marker muted">
        {entry.summary ? <Disclosure open={slot.open} label={label} /> : <span>{label}</span>}
      </div>
      {summary && (
        <div class="unfolded muted">
          <Markdown stream={summary} live={summary.live(true)} />
        </div>
      )}
    </>
  );
}
