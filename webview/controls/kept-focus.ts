import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

/** Calls `refocus` when a render of the calling component has removed what had the focus inside `area`. */
export function useKeptFocus(area: RefObject<HTMLElement | null>, refocus: () => void): void {
  const hadFocus = document.hasFocus() && area.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body) refocus();
  });
}
