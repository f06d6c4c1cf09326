import { readFileSync, statSync } from 'node:fs';
import type { Place } from '../../checkout/checkout.ts';
import type { Editor } from '../host.ts';
import { createFile, replaceFile } from './disk.ts';
import { decodeText, encodeText, type Format, formatOf, isBinary, lineAt, toLf } from './encoding.ts';

/** Larger files can be read in parts, but not edited. */
export const wholeFileBytes = 10 * 1024 * 1024;

/** A file as the user sees it at one moment: its unsaved buffer if it has one, otherwise what is on disk. */
export interface TextFile {
  /** Undefined if there is no such file. */
  text: string | undefined;
  unsaved: boolean;
  /** What is stored for `text`. `decodeText` reverses it. Throws if the encoding can't hold the text. */
  encode: (text: string) => Uint8Array;
  /** Call it with no `await` since the file was opened, so that nothing can have changed it meanwhile. */
  write(text: string): Promise<void>;
}

/** Undefined if nothing is there. Throws for what can't be read to its end, such as a pipe. */
export function fileSize({ real, name }: Place): number | undefined {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new Error(`${name} is a folder. Use list_files to see what is in it.`);
  if (stats && !stats.isFile()) throw new Error(`${name} is not a regular file.`);
  return stats?.size;
}

export function changedMeanwhile({ name }: Place): Error {
  return new Error(`${name} changed before the edit could be written, so it was not. Read it again.`);
}

/** Throws if the file can't be written back exactly as it is. */
export function openTextFile(editor: Editor, place: Place): TextFile {
  const editorEncoding = editor.encoding(place.real);
  const buffer = editor.unsavedBuffer(place.real);
  if (buffer) {
    return {
      text: buffer.text,
      unsaved: true,
      encode: (text) => encode(place, text, { encoding: 'utf-8', bom: editorEncoding !== 'utf8' }),
      async write(text) {
        if (!(await buffer.replace(text))) throw changedMeanwhile(place);
      },
    };
  }
  const size = fileSize(place);
  if (size !== undefined && size > wholeFileBytes)
    throw new Error(`${place.name} is over ${wholeFileBytes / 1024 / 1024} MB, too large to edit.`);
  const bytes = size === undefined ? undefined : readFileSync(place.real);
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
    async write(text) {
      const next = bytesOf(text);
      if (bytes) replaceFile(place.real, bytes, next);
      else createFile(place.real, next);
    },
  };
}

function decodeExactly({ name }: Place, bytes: Buffer, editorEncoding: string): string {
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
  if (bytes) return bytes;
  const lacking = [...new Set(text)].find((character) => !encodeText(character, format));
  throw new Error(
    `${name} is ${format.encoding}, which can't hold ${JSON.stringify(lacking)}. It was not changed.`,
  );
}
