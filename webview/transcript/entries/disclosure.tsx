import type { Signal } from '@preact/signals';
import { Icon } from '../../controls/icon.tsx';

/** A quiet line that folds and unfolds what follows it. */
export function Disclosure({ open, label }: { open: Signal<boolean>; label: string }) {
  return (
    <button
      type="button"
      class="disclosure"
      aria-expanded={open.value}
      onClick={() => (open.value = !open.value)}
    >
      <Icon name={open.value ? 'chevron-down' : 'chevron-right'} />
      <span>{label}</span>
    </button>
  );
}
