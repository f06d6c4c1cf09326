/** Safari ends a composition before its last keydown, which then shows only as key code 229. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** Enter, unless it confirms an input method's composition. */
export function isEnter(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !isComposing(event);
}

/** A key that reaches the window is forwarded to the workbench, which would act on it a second time. */
export function consume(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/** Where an arrow, Home or End leads in a vertical list. Undefined for any other key. */
export function indexAfterKey(key: string, index: number, length: number): number | undefined {
  const target = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: length - 1 }[key];
  return target === undefined ? undefined : Math.max(0, Math.min(length - 1, target));
}

/** How the modifiers are written on this platform. */
export const keyNames = /Mac|iPhone|iPad/.test(navigator.userAgent)
  ? { accelerator: '⌘', alt: '⌥', shift: '⇧' }
  : { accelerator: 'Ctrl+', alt: 'Alt+', shift: 'Shift+' };
