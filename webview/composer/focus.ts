import { createRef } from 'preact';

export const composerInput = createRef<HTMLTextAreaElement>();

export function focusComposer(): void {
  composerInput.current?.focus();
}
