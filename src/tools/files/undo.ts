import { chmodSync } from 'node:fs';
import { basename } from 'node:path';
import type { Place } from '../../checkout/checkout.ts';
import type { Blobs } from '../../log/blobs.ts';
import type { ChangedFile } from '../../protocol/transcript.ts';
import type { FileEdit } from '../../protocol/turn.ts';
import type { Editor, ToolHost } from '../host.ts';
import { createFile, deleteFile, replaceFile } from './disk.ts';
import { decodeText, encodeText, formatOf, isBinary, toLf } from './encoding.ts';
import { mergeLines } from './merge.ts';
import { keepInTab } from './open-tab.ts';
import { decodeExactly, hasUnsavedChanges, openTextFile, readWholeFile } from './text-file.ts';

/** How one file is put back. `write` gives false if the file has changed since this was worked out. */
interface Restoration {
  removes: boolean;
  write(): boolean | Promise<boolean>;
}

/**
 * Takes a turn's edits out of one file, or out of all the files that its moves connect. False if later changes
 * overlap any of them; nothing is then written.
 */
export async function undoFiles(host: ToolHost, files: ChangedFile[], blobs: Blobs): Promise<boolean> {
  const restorations: Restoration[] = [];
  const reached = new Set<string>();
  for (const file of files) {
    const place = host.checkout.locate(file.path);
    // Where two names now lead to one file, removing the new name would remove the file.
    if (reached.has(place.real)) return false;
    reached.add(place.real);
    const plan = file.edits.every(({ before, after }) => before && after) ? restoreText : restoreFile;
    try {
      const restoration = plan(host.editor, place, file.edits, blobs);
      if (!restoration) return false;
      restorations.push(restoration);
    } catch {
      // It has since become something that no file tool wrote, such as a folder.
      return false;
    }
  }
  // A moved file is back under its old name before the new one goes.
  restorations.sort((a, b) => Number(a.removes) - Number(b.removes));
  for (const restoration of restorations) if (!(await restoration.write())) return false;
  return true;
}

/** For a file that was only edited, which may have an unsaved buffer. */
function restoreText(editor: Editor, place: Place, edits: FileEdit[], blobs: Blobs): Restoration | undefined {
  const stored = (blob = '') => decodeText(blobs.get(blob), editor.encoding(place.real));
  const file = openTextFile(editor, place);
  const text = edits.reduceRight(
    (later, { before, after }) =>
      later === undefined ? later : mergeLines(stored(after), stored(before), later),
    file.text,
  );
  if (text === undefined) return undefined;
  return {
    removes: false,
    async write() {
      if (text === file.text) return true;
      await file.write(text);
      return file.unsaved || (await keepInTab(editor, place, text)) !== 'lost';
    },
  };
}

/** For a file that was also created, deleted or moved, which need not be text. */
function restoreFile(editor: Editor, place: Place, edits: FileEdit[], blobs: Blobs): Restoration | undefined {
  if (hasUnsavedChanges(editor, place)) return undefined;
  const encoding = editor.encoding(place.real);
  const stored = (blob: string) => decodeText(blobs.get(blob), encoding);
  const found = readWholeFile(place);
  const original = edits[0]?.before;
  // It is back already, unless this is another file whose name differs only in letter case.
  if (original && found?.equals(blobs.get(original)))
    return basename(place.real) === basename(place.path) ? { removes: false, write: () => true } : undefined;

  let bytes: Buffer | undefined = found;
  let mode: number | undefined;
  for (const { before, after, ...edit } of edits.toReversed()) {
    if (before && !after) {
      // Something else has taken the deleted file's name.
      if (bytes) return undefined;
      [bytes, mode] = [blobs.get(before), edit.mode];
    } else if (bytes && after && !before) {
      if (!bytes.equals(blobs.get(after))) {
        // An editor may have converted the line endings since.
        const text = decodeExactly(place, bytes, encoding);
        if (isBinary(stored(after)) || toLf(text) !== toLf(stored(after))) return undefined;
      }
      bytes = undefined;
    } else if (bytes && after && before) {
      const text = mergeLines(stored(after), stored(before), decodeExactly(place, bytes, encoding));
      const merged: Uint8Array | undefined =
        text === undefined ? text : encodeText(text, formatOf(bytes, encoding));
      if (!merged) return undefined;
      bytes = Buffer.from(merged);
    }
  }
  if (original && !bytes) return undefined;
  const restored = bytes;
  return {
    removes: !restored,
    write() {
      if (!restored) return !found || deleteFile(place.real, found);
      if (!found) createFile(place.real, restored, mode);
      else if (!replaceFile(place.real, found, restored)) return false;
      if (mode !== undefined) chmodSync(place.real, mode);
      return true;
    },
  };
}
