import { computed, signal } from '@preact/signals';
import { focusComposer } from '../composer/focus.ts';
import { pageState } from '../host/page-state.ts';
import { sessionId } from '../host/store.ts';

export type Page = 'chat' | 'sessions' | 'settings';

export const shownPage = signal<Page>('chat');

export function showChat(): void {
  shownPage.value = 'chat';
  // After the render that shows the composer again.
  queueMicrotask(focusComposer);
}

/** Another session, or a message just sent, is what the user wants to see. */
export function returnToChatOnActivity(): void {
  const lastSent = computed(() => pageState.value.unacknowledged.at(-1));
  sessionId.subscribe(() => (shownPage.value = 'chat'));
  lastSent.subscribe((sent) => void (sent && (shownPage.value = 'chat')));
}
