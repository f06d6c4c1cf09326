// A tab with no unsaved changes loads its file again a moment after a write. A key press in that moment keeps
// the old text in the tab, and saving then erases the write, with no warning if its length was the same.
// So a write is not finished until the tab has it.
import { t } from '@vscode/l10n';
import type { Place } from '../../checkout/checkout.ts';
import type { Editor } from '../host.ts';
import { decodeText, toLf } from './encoding.ts';
import { mergeTyping } from './merge.ts';
import { openTextFile, readWholeFile } from './text-file.ts';

/** `unsaved`: the user typed first, and the write was made again in their buffer. `lost`: it could not be. */
export type TabOutcome = 'kept' | 'unsaved' | 'lost';

/** A tab that takes longer is still looked after, but no longer waited for. */
const patienceMs = 2000;
/** Each is refused if another key press comes first. */
const attempts = 20;

/** Call it straight after `written` went to the disk. Never rejects. */
export async function keepInTab(editor: Editor, place: Place, written: string): Promise<TabOutcome> {
  const tab = editor.watchTab(place.real, (text) => isOnDisk(editor, place, text));
  if (!tab) return 'kept';
  const outcome = tab.typedFirst.then(async (typed) => {
    if (!typed) return 'kept';
    const again = tab.text === undefined ? 'lost' : await writeAgain(editor, place, tab.text, written);
    if (again === 'lost')
      editor.warn(
        t(
          'You changed {0} just as Tiller did. Its tab lacks Tiller’s change, and saving it drops that change.',
          place.name,
        ),
      );
    return again;
  });
  if (!tab.visible) return 'kept';
  const late = Promise.withResolvers<TabOutcome>();
  const timer = setTimeout(late.resolve, patienceMs, 'kept');
  return Promise.race([outcome, late.promise]).finally(() => clearTimeout(timer));
}

function isOnDisk(editor: Editor, place: Place, text: string): boolean {
  try {
    const bytes = readWholeFile(place);
    return !bytes || toLf(decodeText(bytes, editor.encoding(place.real))) === toLf(text);
  } catch {
    return false;
  }
}

async function writeAgain(editor: Editor, place: Place, old: string, written: string): Promise<TabOutcome> {
  for (let attempt = 0; attempt < attempts; attempt++) {
    try {
      const file = openTextFile(editor, place);
      const merged = file.text === undefined ? undefined : mergeTyping(old, written, file.text);
      if (merged === undefined) break;
      if (merged !== file.text) await file.write(merged);
      // The user may have saved already.
      return file.unsaved ? 'unsaved' : await keepInTab(editor, place, merged);
    } catch {
      continue;
    }
  }
  return 'lost';
}
