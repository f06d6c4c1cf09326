import type { ComponentProps } from 'preact';
import { Icon } from './icon.tsx';

export interface IconButtonProps extends Omit<ComponentProps<'button'>, 'icon' | 'class' | 'role'> {
  icon: string;
  /** The accessible name, and the tooltip unless there is a `title`. */
  label: string;
  class?: string;
}

/** A toolbar button. Children are shown after the icon. */
export function IconButton({ icon, label, class: extra = '', children, ...rest }: IconButtonProps) {
  return (
    <button type="button" class={`icon-button ${extra}`} aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
      {children}
    </button>
  );
}
