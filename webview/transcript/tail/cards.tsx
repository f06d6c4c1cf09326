import { useComputed } from '@preact/signals';
import { status } from '../../host/store.ts';
import { Approval } from './approval.tsx';
import { Questions } from './questions.tsx';

/** Below the scroller and not in it: a card is in reach wherever the user is reading, and moves nothing. */
export function Cards() {
  const cards = useComputed(() => status.value?.cards).value ?? [];
  if (cards.length === 0) return null;
  return (
    <div class="cards">
      {cards.map(({ id, card }) =>
        card.kind === 'question' ? (
          <Questions key={id} cardId={id} card={card} />
        ) : (
          <Approval key={id} cardId={id} card={card} />
        ),
      )}
    </div>
  );
}
