import { createRef } from 'preact';

export const composerInput = createRef<HTMLTextAreaElement>();

export function focusComposer(): void {
  composerInput.current?.focus();
}

/** Types over a range of the draft, by default the selection. */
export function insertText(text: string, from?: number): void {
  const input = composerInput.current!;
  input.focus();
  if (from !== undefined) input.selectionStart = from;
  // Deprecated, but the only way to edit a text area that keeps its undo history.
  document.execCommand('insertText', false, text);
}
