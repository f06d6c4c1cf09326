import type { ComponentChildren } from 'preact';
import { Icon } from './icon.tsx';

interface BannerProps {
  kind: 'info' | 'warning';
  icon?: string;
  text: string;
  'data-testid'?: string;
  /** Buttons. */
  children?: ComponentChildren;
}

/** A sentence that needs attention, and what can be done about it. */
export function Banner({ kind, icon = kind, text, children, ...rest }: BannerProps) {
  return (
    <div class={`banner ${kind}`} {...rest}>
      <Icon name={icon} />
      <div class="banner-body">
        <p>{text}</p>
        {children && <div class="banner-actions">{children}</div>}
      </div>
    </div>
  );
}
