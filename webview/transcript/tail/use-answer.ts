import { useRef } from 'preact/hooks';
import { focusComposer } from '../../composer/focus.ts';
import { readOnly } from '../../host/store.ts';

/** Sends a card's answer once, however often it is clicked, and hands the focus on as the card goes. */
export function useAnswer(): (send: () => Promise<object | undefined>) => Promise<void> {
  const isSent = useRef(false);
  return async (send) => {
    if (isSent.current || readOnly.peek()) return;
    isSent.current = true;
    isSent.current = (await send()) !== undefined;
    if (isSent.current) focusComposer();
  };
}
