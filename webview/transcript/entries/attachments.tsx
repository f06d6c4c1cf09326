import { t } from '@vscode/l10n';
import type { Attachment } from '../../../src/protocol/message.ts';
import { Icon } from '../../controls/icon.tsx';
import { act } from '../../host/store.ts';
import { useThumbnail } from '../../host/thumbnails.ts';

/** Always the same size, so that nothing moves when the image comes. */
function Thumbnail({ attachment: { blob, name } }: { attachment: Attachment }) {
  const source = useThumbnail(blob);
  return source ? (
    <img class="thumbnail" src={source} alt={name} title={name} />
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
