import { batch, computed, signal } from '@preact/signals';
import { t } from '@vscode/l10n';
import { messageOf } from '../../src/protocol/errors.ts';
import type { Intent, TurnId } from '../../src/protocol/message.ts';
import { request } from '../host/bridge.ts';
import { pageState, type SentMessage, updatePageState } from '../host/page-state.ts';
import { act, environment, note, queue, readOnly, sentCount, sessionId, status } from '../host/store.ts';
import { takeUploads, uploads } from './attach.ts';
import { contentOf, emptyDraft, isBlank } from './draft.ts';
import { addToDraft, changeDraft, draft } from './drafts.ts';
import { type Gesture, intentOf, isBusy, type ComposerState } from './policy.ts';

/** The turn that this page has asked to stop. An Enter can come before the host's snapshot says so. */
const stoppedTurn = signal<TurnId>();
const busy = computed(() => !!queue.value && isBusy(queue.value) && queue.value.turnId !== stoppedTurn.value);

export const composerState = computed<ComposerState>(() => ({
  busy: busy.value,
  busyEnter: environment.value?.busyEnter ?? 'queue',
}));

export const hasMessage = computed(
  () => !isBlank(draft.value) || uploads.value.some((upload) => upload.sessionId === sessionId.value),
);

/** Ctrl/Cmd+Enter on an empty draft. */
export const alternateDelivers = computed(
  () =>
    !hasMessage.value &&
    status.value?.running?.canDeliverNow === true &&
    queue.value!.items.some((item) => item.placement === 'steering'),
);

export async function stop(): Promise<void> {
  stoppedTurn.value = queue.value?.turnId;
  if (!(await act('stop'))) stoppedTurn.value = undefined;
}

/** Forgets a sent message. One that the host has not accepted goes back to its session's draft. */
function settle(sent: SentMessage, accepted: boolean): void {
  batch(() => {
    updatePageState(({ unacknowledged }) => ({
      unacknowledged: unacknowledged.filter(({ messageId }) => messageId !== sent.messageId),
    }));
    if (!accepted) addToDraft(sent.sessionId, sent.draft);
  });
}

async function post(sent: SentMessage, intent: Intent, turnId: TurnId | undefined): Promise<void> {
  const { sessionId, messageId } = sent;
  try {
    await request('prompt', { sessionId, messageId, intent, turnId, ...contentOf(sent.draft) });
    settle(sent, true);
  } catch (error) {
    note(messageOf(error));
    settle(sent, false);
  }
}

/** The last message that waits for an upload, or behind one that does. */
let lastWaiting: Promise<void> | undefined;

export function submit(gesture: Gesture): void {
  const id = sessionId.value;
  if (id === undefined || readOnly.value) return;
  if (gesture === 'alternate' && alternateDelivers.value) return void act('deliverNow');
  if (!hasMessage.value) return;

  const sent = { sessionId: id, messageId: crypto.randomUUID(), draft: draft.value };
  const intent = intentOf(gesture, composerState.value);
  const turnId = busy.value ? queue.value?.turnId : undefined;
  const uploading = takeUploads(id);

  if (uploading.length === 0 && !lastWaiting) void post(sent, intent, turnId);
  else {
    const waiting = Promise.all([Promise.all(uploading), lastWaiting]).then(([uploaded]) => {
      if (lastWaiting === waiting) lastWaiting = undefined;
      const attachments = [...sent.draft.attachments, ...uploaded.filter((image) => image !== undefined)];
      const whole = { ...sent, draft: { ...sent.draft, attachments } };
      if (uploaded.includes(undefined)) settle(whole, false);
      else void post(whole, intent, turnId);
    });
    lastWaiting = waiting;
  }

  batch(() => {
    note('');
    if (intent !== 'queue') sentCount.value++;
    changeDraft(() => emptyDraft);
    updatePageState(({ unacknowledged }) => ({ unacknowledged: [...unacknowledged, sent] }));
  });
}

const leftByLastPage = pageState.peek().unacknowledged;

/** Gives back what the page before a reload sent and the host never got. Nothing is sent again unasked. */
export async function recoverUnacknowledged(): Promise<void> {
  for (const sent of leftByLastPage) {
    const { sessionId, messageId } = sent;
    const accepted = await request('wasAccepted', { sessionId, messageId }).catch(() => false);
    settle(sent, accepted);
    if (!accepted) note(t('A message was not sent before the panel reloaded. It is back in its composer.'));
  }
}
