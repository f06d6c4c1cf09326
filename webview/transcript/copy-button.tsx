import { t } from '@vscode/l10n';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../src/protocol/errors.ts';
import { IconButton } from '../controls/icon-button.tsx';
import { announce, ask, note } from '../host/store.ts';

export function CopyButton({
  text,
  label = t('Copy'),
}: {
  text: () => string | Promise<string>;
  label?: string;
}) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return undefined;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);

  async function copy() {
    await ask('copy', { text: await text() });
    setCopied(true);
    announce(t('Copied.'));
  }

  return (
    <IconButton
      icon={copied ? 'check' : 'copy'}
      label={label}
      onClick={() => void copy().catch((error: unknown) => note(messageOf(error)))}
    />
  );
}
