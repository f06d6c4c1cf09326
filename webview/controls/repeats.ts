import { consume } from './keys.ts';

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
