import { useComputed } from '@preact/signals';
import { pageState, updatePageState } from '../../host/page-state.ts';

/** Several sessions can each have a card waiting. */
const mostKept = 10;

/** Like `useState`, but what was typed into a card is still there after hiding the panel or leaving the session. */
export function useCardDraft<T>(cardId: string, initial: T): [T, (change: (before: T) => T) => void] {
  const find = (drafts: [string, unknown][]) => drafts.find(([id]) => id === cardId)?.[1] as T | undefined;
  const kept = useComputed(() => find(pageState.value.cardDrafts));
  return [
    kept.value ?? initial,
    (change) =>
      updatePageState(({ cardDrafts }) => {
        const others = cardDrafts.filter(([id]) => id !== cardId).slice(0, mostKept - 1);
        return { cardDrafts: [[cardId, change(find(cardDrafts) ?? initial)], ...others] };
      }),
  ];
}
