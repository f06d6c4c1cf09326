import { effect } from '@preact/signals';
import { t } from '@vscode/l10n';
import { useLayoutEffect } from 'preact/hooks';
import { consume, isComposing } from '../controls/keys.ts';
import { act, readOnly, sessionId } from '../host/store.ts';
import { Chips } from './chips.tsx';
import {
  closeCompletion,
  completionKey,
  selectedIndex,
  suggestions,
  updateCompletion,
} from './completion.ts';
import { changeDraft, draft } from './drafts.ts';
import { composerInput } from './focus.ts';
import { Gestures, StopButton } from './gestures.tsx';
import { Pickers } from './pickers.tsx';
import { gestureOf } from './policy.ts';
import { recallKey } from './recall.ts';
import { situation, submit } from './submit.ts';
import { suggestionId, Suggestions } from './suggestions.tsx';
import { onPaste } from './transfer.ts';
import './composer.css';

function onKeyDown(event: KeyboardEvent): void {
  if (isComposing(event) || completionKey(event)) return;
  if (event.key !== 'Enter') return recallKey(event, composerInput.current!);
  const gesture = gestureOf(event);
  if (!gesture) return;
  consume(event);
  submit(gesture);
}

function onInput(): void {
  const { value: text, selectionEnd } = composerInput.current!;
  changeDraft((before) => ({ ...before, text }));
  updateCompletion(text, selectionEnd);
}

function onKeyUp(event: KeyboardEvent): void {
  if (/^(Arrow(Left|Right)|Home|End|Page)/.test(event.key)) closeCompletion();
}

/** Writes to the text area only what was not typed there, and before the next key could meet stale text. */
function showDrafts(): () => void {
  const input = composerInput.current!;
  let shownSession = sessionId.peek();
  return effect(() => {
    const { text } = draft.value;
    const sameSession = shownSession === sessionId.value;
    shownSession = sessionId.value;
    if (input.value === text) return;
    closeCompletion();
    // Text that is given back goes after the draft, and must not move the caret of someone typing.
    const givenBack = sameSession && input.value !== '' && text.startsWith(`${input.value}\n\n`);
    const { selectionStart, selectionEnd } = input;
    input.value = text;
    if (givenBack) input.setSelectionRange(selectionStart, selectionEnd);
  });
}

function Input() {
  useLayoutEffect(showDrafts, []);
  const completing = suggestions.value.length > 0;
  return (
    <textarea
      ref={composerInput}
      data-testid="composer-input"
      rows={2}
      readOnly={readOnly.value}
      placeholder={situation.value.busy ? t('Queue a task, or steer this one') : t('Describe a task')}
      aria-label={t('Message')}
      aria-describedby="composer-hint"
      aria-autocomplete="list"
      aria-controls={completing ? 'suggestions' : undefined}
      aria-activedescendant={completing ? suggestionId(selectedIndex.value) : undefined}
      onKeyDown={onKeyDown}
      onKeyUp={onKeyUp}
      onInput={onInput}
      onPaste={onPaste}
      onClick={closeCompletion}
      onFocus={() => void act('setComposerFocus', { focused: true })}
      onBlur={() => {
        closeCompletion();
        void act('setComposerFocus', { focused: false });
      }}
    />
  );
}

export function Composer() {
  return (
    <div class="composer">
      <div class="composer-box">
        <Suggestions />
        <Chips />
        <Input />
        <div class="composer-toolbar">
          <Pickers />
          <StopButton />
        </div>
      </div>
      <Gestures />
    </div>
  );
}
