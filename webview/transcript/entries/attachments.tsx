import { t } from '@vscode/l10n';
import { useEffect, useState } from 'preact/hooks';
import type { Attachment } from '../../../src/protocol/message.ts';
import { Icon } from '../../controls/icon.tsx';
import { act, ask } from '../../host/store.ts';

/** Always the same size, so that nothing moves when the image comes. */
function Thumbnail({ attachment: { blob, mimeType, name } }: { attachment: Attachment }) {
  const [source, setSource] = useState<string>();
  useEffect(() => {
    ask('getBlob', { blob, encoding: 'base64' }).then(
      (base64) => setSource(`data:${mimeType};base64,${base64}`),
      () => setSource(undefined),
    );
  }, [blob, mimeType]);
  return source ? (
    <img class="thumbnail" src={source} alt={name} title={name} decoding="async" />
  ) : (
    <span class="thumbnail" role="img" aria-label={name} title={name}>
      <Icon name="file-media" />
    </span>
  );
}

export function Attachments({
  attachments,
  canOpen,
}: {
  attachments: readonly Attachment[];
  canOpen: boolean;
}) {
  if (attachments.length === 0) return null;
  const Chip = canOpen ? 'button' : 'span';
  return (
    <ul class="sent-attachments" aria-label={t('Attachments')}>
      {attachments.map((attachment, index) => {
        const { kind, blob, name } = attachment;
        return (
          <li key={index}>
            <Chip
              class={kind === 'image' ? undefined : 'sent-file'}
              title={name}
              onClick={canOpen ? () => void act('openBlob', { blob, name }) : undefined}
            >
              {kind === 'image' ? (
                <Thumbnail attachment={attachment} />
              ) : (
                <>
                  <Icon name="file" />
                  <span class="ellipsis">{name}</span>
                </>
              )}
            </Chip>
          </li>
        );
      })}
    </ul>
  );
}
