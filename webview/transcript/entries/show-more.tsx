import type { Signal } from '@preact/signals';
import { t } from '@vscode/l10n';

/** Unfolds the rest of a long text or list. */
export function ShowMore({ open, label }: { open: Signal<boolean>; label: string }) {
  return (
    <button
      type="button"
      class="button link"
      aria-expanded={open.value}
      onClick={() => (open.value = !open.value)}
    >
      {open.value ? t('Show less') : label}
    </button>
  );
}
