import { computed, signal } from '@preact/signals';
import { composerInput, focusComposer } from '../composer/input.ts';
import { sending } from '../composer/submit.ts';
import { sessionId } from '../host/store.ts';

type Page = 'chat' | 'sessions' | 'settings';

export const shownPage = signal<Page>('chat');

/** Puts the focus where typing belongs on the shown page. One that is not drawn yet takes it when it is. */
export function focusPage(): void {
  if (shownPage.peek() === 'chat') return focusComposer();
  composerInput.current?.blur();
  document.querySelector<HTMLElement>('[data-page-focus]')?.focus();
}

export function showPage(page: Page): void {
  shownPage.value = page;
  focusPage();
}

export function showChat(): void {
  showPage('chat');
}

/** Another session, or a message just sent, is what the user wants to see. */
export function returnToChatOnActivity(): void {
  const lastSent = computed(() => sending.value.at(-1));
  sessionId.subscribe(() => (shownPage.value = 'chat'));
  lastSent.subscribe((sent) => {
    if (sent) shownPage.value = 'chat';
  });
}
