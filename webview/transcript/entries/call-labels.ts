import { t } from '@vscode/l10n';
import type { CallKind, CallView } from '../../../src/protocol/turn.ts';

export const kindIcons: Record<CallKind, string> = {
  read: 'file',
  search: 'search',
  edit: 'edit',
  command: 'terminal',
  check: 'beaker',
  question: 'question',
  fetch: 'globe',
  other: 'tools',
};

export function kindLabel({ kind, name }: CallView): string {
  switch (kind) {
    case 'read':
      return t('Read');
    case 'search':
      return t('Search');
    case 'edit':
      return t('Edit');
    case 'command':
      return t('Run');
    case 'check':
      return t('Check');
    case 'question':
      return t('Question');
    case 'fetch':
      return t('Fetch');
    case 'other':
      if (name === 'set_todos') return t('Todos');
      if (name === 'resume_calls') return t('Resume the deferred calls');
      return name === 'jobs' ? t('Jobs') : name;
  }
}

/** A call that has simply run needs no words. */
export function statusOf({ status, kind }: CallView): { label: string; hint?: string } | undefined {
  switch (status) {
    case 'waiting':
      return { label: t('Waiting') };
    case 'running':
      return { label: t('Running') };
    case 'background':
      return { label: t('Background'), hint: t('It is still running. The model hears when it ends.') };
    case 'deferred':
      return { label: t('Deferred'), hint: t('It has not run. The model reads your steering first.') };
    case 'failed':
      return { label: t('Failed') };
    case 'denied':
      return { label: t('Denied') };
    case 'interrupted':
      return { label: t('Interrupted'), hint: t('It was cut short, and may have had effects.') };
    case 'not-started':
      return { label: t('Not started') };
    case 'done':
      return kind === 'check' ? { label: t('Passed') } : undefined;
  }
}
