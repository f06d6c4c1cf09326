import { batch, signal } from '@preact/signals';
import { t } from '@vscode/l10n';
import { messageOf } from '../../src/protocol/errors.ts';
import { atSign } from '../../src/protocol/mentions.ts';
import { type Attachment, limits, type SessionId } from '../../src/protocol/message.ts';
import type { OperationParams } from '../../src/protocol/operations.ts';
import type { ReferenceChoice } from '../../src/protocol/panel.ts';
import { request } from '../host/bridge.ts';
import { formatNumber } from '../host/locale.ts';
import { act, note, sessionId } from '../host/store.ts';
import { thumbnailOf } from '../host/thumbnails.ts';
import { type Draft, withReference } from './draft.ts';
import { addReferences, addToDraft, changeDraft } from './drafts.ts';
import { focusComposer, insertText } from './input.ts';

export const imageTypes: string[] = [
  'image/png',
  'image/jpeg',
  'image/gif',
  'image/webp',
] satisfies ImageType[];
type ImageType = OperationParams<'addImage'>['mimeType'];

interface Upload {
  sessionId: SessionId;
  name: string;
  /** Undefined if it failed, which the user has then been told. */
  done: Promise<Attachment | undefined>;
}

/** Images on their way to the host that no message has taken yet. */
export const uploads = signal<Upload[]>([]);

async function store(id: SessionId, file: File): Promise<Attachment> {
  if (!imageTypes.includes(file.type))
    throw new Error(t('{0} is not a PNG, JPEG, GIF or WebP image. Type @ to refer to a file.', file.name));
  if (file.size > limits.attachmentBytes)
    throw new Error(
      t('{0} is larger than {1} MB.', file.name, formatNumber(limits.attachmentBytes / 2 ** 20)),
    );
  const image = { name: file.name, mimeType: file.type as ImageType };
  const bytes = new Uint8Array(await file.arrayBuffer());
  const attachment = await request('addImage', { sessionId: id, ...image, bytes });
  void thumbnailOf(attachment.blob, bytes);
  return attachment;
}

export function attachImage(file: File): void {
  const id = sessionId.peek()!;
  const done = store(id, file).catch((error: unknown) => {
    note(messageOf(error));
    return undefined;
  });
  const upload = { sessionId: id, name: file.name, done };
  uploads.value = [...uploads.value, upload];
  void done.then((attachment) =>
    batch(() => {
      if (!uploads.value.includes(upload)) return;
      uploads.value = uploads.value.filter((other) => other !== upload);
      if (attachment) addToDraft(id, { attachments: [attachment] });
    }),
  );
}

/** Hands a session's uploads over to the message that is being sent. */
export function takeUploads(id: SessionId): Upload['done'][] {
  const taken = uploads.value.filter((upload) => upload.sessionId === id);
  if (taken.length > 0) uploads.value = uploads.value.filter((upload) => !taken.includes(upload));
  return taken.map((upload) => upload.done);
}

/** A text area lays all its text out again at each key, which is felt from about this length. */
const longPaste = 30_000;

export function onPaste(event: ClipboardEvent): void {
  const data = event.clipboardData!;
  const text = data.getData('text/plain');
  // Office programs add a picture of the text that was copied.
  const richText = text !== '' && data.types.includes('text/html');
  if (data.files.length > 0 && !richText) {
    event.preventDefault();
    for (const file of data.files) attachImage(file);
  } else if (text.length > longPaste) {
    event.preventDefault();
    const marker = `[${t('Pasted text {0}', crypto.randomUUID().slice(0, 4))}]`;
    insertText(marker);
    changeDraft((draft) => ({ ...draft, pastes: [...draft.pastes, { marker, text }] }));
  } else if (atSign.test(text)) void showMentions(text);
}

/** The host attaches what the text names in any case. This shows it before the message is sent. */
async function showMentions(text: string): Promise<void> {
  const id = sessionId.value;
  const choices = (await act('findMentions', { text }))?.result ?? [];
  // One that the draft has may be a selection, which is not to be read again.
  const addNew = (draft: Draft, choice: ReferenceChoice) =>
    draft.references.some(({ label }) => label === choice.label) ? draft : withReference(draft, choice);
  changeDraft((draft) => choices.reduce(addNew, draft), id);
}

export function onDragOver(event: DragEvent): void {
  if (event.dataTransfer!.types.some((type) => type === 'Files' || type.endsWith('uri-list')))
    event.preventDefault();
}

/** Images become attachments, and files dragged from the editor become references. */
export function onDrop(event: DragEvent): void {
  const data = event.dataTransfer!;
  const list = data.getData('application/vnd.code.uri-list') || data.getData('text/uri-list');
  const uris = list.split(/\r?\n/).filter((uri) => /^(?!https?:|data:)[\w+.-]+:/.test(uri));
  if (data.files.length === 0 && uris.length === 0) return;
  event.preventDefault();
  focusComposer();
  for (const file of data.files) attachImage(file);
  if (data.files.length > 0) return;
  const id = sessionId.value;
  void act('resolveUris', { uris }).then((answer) => answer && addReferences(answer.result, id));
}
