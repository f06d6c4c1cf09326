import { readFileSync, statSync } from 'node:fs';
import type { Place } from '../../checkout/checkout.ts';
import type { Editor } from '../host.ts';
import { lineHunks } from './diff.ts';
import { createFile, replaceFile } from './disk.ts';
import { decodeText, encodeText, type Format, formatOf, isBinary, lineAt, toLf } from './encoding.ts';

/** Larger files can be read in parts, but not edited. */
export const wholeFileBytes = 10 * 1024 * 1024;
export const sizeLimit = '10 MB';

/** A file as the user sees it at one moment: its unsaved buffer if it has one, otherwise what is on disk. */
export interface TextFile {
  /** Undefined if there is no such file. */
  text: string | undefined;
  unsaved: boolean;
  /** What is stored for `text`. `decodeText` reverses it. Throws if the encoding can't hold the text. */
  encode: (text: string) => Uint8Array;
  /** Fails if the file has changed since it was opened. The disk is written at once; only a buffer is waited for. */
  write(text: string): Promise<void> | undefined;
}

/** Undefined if nothing is there. Throws for what can't be read to its end, such as a pipe. */
export function fileSize({ real, name }: Place): number | undefined {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new Error(`${name} is a folder. Use list_files to see what is in it.`);
  if (stats && !stats.isFile()) throw new Error(`${name} is not a regular file.`);
  return stats?.size;
}

export function changedMeanwhile({ name }: Place): Error {
  return new Error(`${name} changed before the edit could be made, so it was not. Read it again.`);
}

/** Undefined if there is no such file. */
export function readWholeFile(place: Place): Buffer | undefined {
  const size = fileSize(place);
  if (size !== undefined && size > wholeFileBytes)
    throw new Error(`${place.name} is over ${sizeLimit}, too large to edit.`);
  return size === undefined ? undefined : readFileSync(place.real);
}

/** Call it before making anything of that length. No encoding takes less than a byte for a character. */
export function refuseTooLarge(length: number): void {
  if (length > wholeFileBytes) throw new Error(`The file would be over ${sizeLimit}, so it was not written.`);
}

export function hasUnsavedChanges(editor: Editor, { real }: Place): boolean {
  return editor.unsavedPaths().includes(real) || editor.hasUnsavedView(real);
}

/** Throws if the file can't be written back exactly as it is. */
export function openTextFile(editor: Editor, place: Place): TextFile {
  if (editor.hasUnsavedView(place.real))
    throw new Error(
      `${place.name} has unsaved changes in its editor, so it was not changed. The user must save it first.`,
    );
  const editorEncoding = editor.encoding(place.real);
  const buffer = editor.unsavedBuffer(place.real);
  if (buffer) {
    return {
      text: buffer.text,
      unsaved: true,
      encode: (text) => encode(place, text, { encoding: 'utf-8', bom: editorEncoding !== 'utf8' }),
      async write(text) {
        if (!(await buffer.replace(text, lineHunks(buffer.text, text)))) throw changedMeanwhile(place);
      },
    };
  }
  const bytes = readWholeFile(place);
  const format = formatOf(bytes, editorEncoding);
  const found = bytes && decodeExactly(place, bytes, editorEncoding);
  // Writing an edit needs the bytes of the old text and, twice, of the new.
  let last: { text?: string; bytes?: Uint8Array } = { text: found, bytes };
  const bytesOf = (text: string) => {
    const encoded = (last.text === text && last.bytes) || encode(place, text, format);
    last = { text, bytes: encoded };
    return encoded;
  };
  return {
    text: found,
    unsaved: false,
    encode: bytesOf,
    write(text) {
      const next = bytesOf(text);
      if (!bytes) createFile(place.real, next);
      else if (!replaceFile(place.real, bytes, next)) throw changedMeanwhile(place);
    },
  };
}

/** Throws if the text would not give these bytes again. */
export function decodeExactly({ name }: Place, bytes: Buffer, editorEncoding: string): string {
  const text = decodeText(bytes, editorEncoding);
  if (isBinary(text))
    throw new Error(`${name} is binary, or UTF-16 with no byte order mark. It can't be edited.`);
  const format = formatOf(bytes, editorEncoding);
  const again = encodeText(text, format);
  if (again && bytes.equals(again)) return text;
  const lfText = toLf(text);
  const invalid = lfText.indexOf('\uFFFD');
  throw new Error(
    `${name} has bytes that would not survive being read and written as ${format.encoding}` +
      `${invalid < 0 ? '' : ` (line ${lineAt(lfText, invalid)})`}, so it was not changed. ` +
      'The user can set files.encoding, or reopen the file with the right encoding.',
  );
}

function encode({ name }: Place, text: string, format: Format): Uint8Array {
  const bytes = encodeText(text, format);
  refuseTooLarge(bytes?.length ?? 0);
  if (bytes) return bytes;
  const lacking = [...new Set(text)].find((character) => !encodeText(character, format));
  throw new Error(
    `${name} is ${format.encoding}, which can't hold ${JSON.stringify(lacking)}. It was not changed.`,
  );
}
