import { computed, signal } from '@preact/signals';
import { focusComposer } from '../composer/input.ts';
import { pageState } from '../host/page-state.ts';
import { sessionId } from '../host/store.ts';

type Page = 'chat' | 'sessions' | 'settings';

export const shownPage = signal<Page>('chat');

export function showPage(page: Page): void {
  shownPage.value = page;
}

export function showChat(): void {
  showPage('chat');
  focusComposer();
}

/** Another session, or a message just sent, is what the user wants to see. */
export function returnToChatOnActivity(): void {
  const lastSent = computed(() => pageState.value.unacknowledged.at(-1));
  sessionId.subscribe(() => showPage('chat'));
  lastSent.subscribe((sent) => {
    if (sent) showPage('chat');
  });
}
