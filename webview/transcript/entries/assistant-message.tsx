import { t } from '@vscode/l10n';
import type { Entry } from '../../../src/protocol/transcript.ts';
import type { Slot } from '../list/slot.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Disclosure } from './disclosure.tsx';

export function AssistantMessage({
  entry,
  slot,
}: {
  entry: Extract<Entry, { kind: 'assistant' }>;
  slot: Slot;
}) {
  const hasText = entry.text.length > 0;
  const isThinking = entry.streaming && !hasText;
  function markdown(field: 'text' | 'reasoning', finished: boolean) {
    const stream = slot.markdown(field);
    return <Markdown stream={stream} live={stream.live(finished)} />;
  }
  return (
    <>
      {entry.reasoning.length > 0 && (
        <div>
          <Disclosure open={slot.open} label={isThinking ? t('Reasoning…') : t('Reasoning')} />
          {slot.open.value && <div class="unfolded muted">{markdown('reasoning', !isThinking)}</div>}
        </div>
      )}
      {hasText && (
        <article
          class="reply"
          aria-label={t('Reply')}
          aria-busy={entry.streaming}
          data-testid="assistant-message"
        >
          {markdown('text', !entry.streaming)}
        </article>
      )}
      {hasText && entry.cut && <p class="aside muted">{t('This reply was cut short.')}</p>}
    </>
  );
}
