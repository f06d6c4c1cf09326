import { useEffect, useRef } from 'preact/hooks';
import { consume, isComposing, isEnter } from './keys.ts';

interface TextFieldProps {
  /** For screen readers. */
  label: string;
  value: string;
  placeholder?: string;
  disabled?: boolean;
  autoFocus?: boolean;
  'data-testid'?: string;
  onInput: (value: string) => void;
  onEnter?: () => unknown;
  onEscape?: () => unknown;
}

export function TextField({ label, autoFocus, onInput, onEnter, onEscape, ...rest }: TextFieldProps) {
  const field = useRef<HTMLElement>(null);
  useEffect(() => {
    if (autoFocus) void customElements.whenDefined('vscode-text-field').then(() => field.current?.focus());
  }, [autoFocus]);

  function onKeyDown(event: KeyboardEvent) {
    const escape = event.key === 'Escape' && !isComposing(event);
    const action = isEnter(event) ? onEnter : escape && onEscape;
    if (!action) return;
    consume(event);
    action();
  }

  return (
    <vscode-text-field
      ref={field}
      onInput={(event) => onInput((event.currentTarget as HTMLInputElement).value)}
      onKeyDown={onKeyDown}
      {...rest}
    >
      <span class="visually-hidden">{label}</span>
    </vscode-text-field>
  );
}
