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

const navigation = /^(Arrow|Page|Tab$|Home$|End$)/;

/**
 * Makes a double click or a held key act once. The first often puts something else in its place, such as the
 * next approval or row, and the second would act on that unseen.
 */
export function ignoreRepeats(): void {
  let pressedOn: EventTarget | undefined;
  let typedSinceClick = false;

  function onKeyDown(event: KeyboardEvent): void {
    const [target] = event.composedPath();
    if (!event.repeat) pressedOn = target;
    else if (!navigation.test(event.key) && (target !== pressedOn || !isTyping(event, target)))
      consume(event);
  }

  function onClick(event: MouseEvent): void {
    if (event.detail > 1 && !typedSinceClick) consume(event);
    typedSinceClick = false;
  }

  window.addEventListener('keydown', onKeyDown, true);
  window.addEventListener('input', () => (typedSinceClick = true), true);
  window.addEventListener('click', onClick, true);
}

function isTyping(event: KeyboardEvent, target: EventTarget | undefined): boolean {
  const inField = target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement;
  return inField && (event.key !== 'Enter' || event.shiftKey);
}
