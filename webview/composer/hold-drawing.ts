import { signal } from '@preact/signals';
import { options } from 'preact';

/** Long enough for the workbench to pass a message on, and well within a frame. */
const holdMs = 4;

export const isDrawingHeld = signal(false);

/**
 * Leaves the page as it is for a moment. After a key press that changes the page, Chromium paints before
 * it does anything else, so a message just posted would wait for that frame. More input ends the hold first.
 */
export function holdDrawing(): void {
  const listening = new AbortController();
  let render: (() => void) | undefined;
  function release() {
    clearTimeout(timer);
    listening.abort();
    options.debounceRendering = undefined;
    isDrawingHeld.value = false;
    render?.();
  }
  const timer = setTimeout(release, holdMs);
  for (const type of ['keydown', 'keyup', 'beforeinput', 'paste', 'pointerdown'])
    window.addEventListener(type, release, { capture: true, signal: listening.signal });
  options.debounceRendering = (queued) => (render = queued);
  isDrawingHeld.value = true;
}
