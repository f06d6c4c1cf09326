import type { SessionId } from '../../src/protocol/message.ts';
import { consume } from '../controls/keys.ts';
import { act, sessionId } from '../host/store.ts';
import { changeDraft, draft } from './drafts.ts';

/** The earlier prompt that the draft shows. Once the draft differs from it, the arrows move the caret. */
let recalled: { sessionId: SessionId; prompts: string[]; index: number } | undefined;

function show(next: NonNullable<typeof recalled>): void {
  recalled = next;
  changeDraft((before) => ({ ...before, text: next.prompts[next.index] ?? '' }));
}

async function recallNewest(): Promise<void> {
  const id = sessionId.value!;
  const prompts = (await act('recentPrompts'))?.result;
  if (prompts && sessionId.value === id && draft.value.text === '')
    show({ sessionId: id, prompts, index: 0 });
}

/** Up on an empty draft recalls earlier prompts, and Down comes back. */
export function recallKey(event: KeyboardEvent, input: HTMLTextAreaElement): void {
  const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!step || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
  const { text } = draft.value;
  if (text === '') return step === 1 ? void recallNewest() : undefined;
  if (!recalled || recalled.sessionId !== sessionId.value || recalled.prompts[recalled.index] !== text)
    return;
  const inTheWay = step === 1 ? text.slice(0, input.selectionStart) : text.slice(input.selectionEnd);
  if (inTheWay.includes('\n') || recalled.index + step === recalled.prompts.length) return;
  consume(event);
  show({ ...recalled, index: recalled.index + step });
}
