import { effect, signal } from '@preact/signals';
import type { MessageId, SessionId } from '../../src/protocol/message.ts';
import type { Draft } from '../composer/draft.ts';
import { page } from './bridge.ts';

export interface SentMessage {
  sessionId: SessionId;
  messageId: MessageId;
  draft: Draft;
}

/** What survives a reload of the page. It is saved whole, so a change to two fields is atomic. */
interface PageState {
  drafts: Record<SessionId, Draft>;
  /** Sent, and not yet answered by the host. */
  unacknowledged: SentMessage[];
  /** Returned messages that are in a draft, though the host may not know it yet. */
  received: MessageId[];
  /** Unsent answers to questions and reasons for denying, newest first. */
  cardDrafts: [cardId: string, draft: unknown][];
  queuePinned: boolean;
}

export const pageState = signal<PageState>({
  drafts: {},
  unacknowledged: [],
  received: [],
  cardDrafts: [],
  queuePinned: false,
  ...(page.getState() as PageState | undefined),
});

export function updatePageState(change: (state: PageState) => Partial<PageState>): void {
  const state = pageState.peek();
  pageState.value = { ...state, ...change(state) };
}

/** Saving copies everything, so past this many characters it waits for a pause in the typing. */
const quickLength = 50_000;
let timer: number | undefined;

function save(): void {
  clearTimeout(timer);
  page.setState(pageState.peek());
}

let last = pageState.peek();

effect(() => {
  const state = pageState.value;
  const onlyTyping = state.unacknowledged === last.unacknowledged && state.received === last.received;
  last = state;
  const length = Object.values(state.drafts)
    .flatMap((draft) => [draft, ...draft.pastes])
    .reduce((sum, { text }) => sum + text.length, 0);
  clearTimeout(timer);
  if (onlyTyping && length > quickLength) timer = setTimeout(save, 400);
  else save();
});

window.addEventListener('blur', save);
