import { t } from '@vscode/l10n';
import { act, sessionId } from '../host/store.ts';
import { addReferences, changeDraft } from './drafts.ts';
import { focusComposer } from './focus.ts';
import { insertText } from './insert.ts';
import { attachImage } from './uploads.ts';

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
  }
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
