import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { isToolkitLoaded } from './toolkit.ts';

interface ButtonProps {
  /** `link` looks like a link in running text. */
  appearance?: 'primary' | 'secondary' | 'link';
  disabled?: boolean;
  title?: string;
  'data-testid'?: string;
  onClick: () => unknown;
  children: ComponentChildren;
}

export function Button({ appearance = 'primary', onClick, ...rest }: ButtonProps) {
  // One that was drawn before the toolkit came stays plain: a swap would lose the focus or a click.
  const [toolkit] = useState(isToolkitLoaded);
  const click = () => rest.disabled || onClick();
  return toolkit && appearance !== 'link' ? (
    <vscode-button appearance={appearance} onClick={click} {...rest} />
  ) : (
    <button type="button" class={`button ${appearance}`} onClick={click} {...rest} />
  );
}
