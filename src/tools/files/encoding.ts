import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { utf16fromString } from '@exodus/bytes/utf16.js';
import { utf8fromString } from '@exodus/bytes/utf8.js';

/** How a file's text is stored. */
export interface Format {
  /** A WHATWG encoding name. */
  encoding: string;
  bom: boolean;
}

const aliases: Record<string, string> = {
  utf8: 'utf-8',
  utf8bom: 'utf-8',
  utf16le: 'utf-16le',
  utf16be: 'utf-16be',
  shiftjis: 'shift_jis',
  eucjp: 'euc-jp',
  euckr: 'euc-kr',
  koi8r: 'koi8-r',
  koi8u: 'koi8-u',
  koi8ru: 'koi8-u',
  macroman: 'macintosh',
  cp950: 'big5',
  big5hkscs: 'big5',
};

const multibyte = new Set(['big5', 'euc-jp', 'euc-kr', 'gb18030', 'gbk', 'shift_jis']);

/** The WHATWG name for one of the editor's. */
export function standardEncoding(editorEncoding: string): string | undefined {
  const label = editorEncoding.replace(/^windows(?=\d)/, 'windows-').replace(/^iso8859/, 'iso-8859-');
  return aliases[editorEncoding] ?? normalizeEncoding(label) ?? undefined;
}

/** Without `bytes`, the format of a new file. */
export function formatOf(bytes: Uint8Array | undefined, editorEncoding: string): Format {
  const marked = bytes && getBOMEncoding(bytes);
  if (marked) return { encoding: marked, bom: true };
  const encoding = standardEncoding(editorEncoding);
  if (!encoding) throw new Error(`The editor's encoding for this file, ${editorEncoding}, is not supported.`);
  return { encoding, bom: !bytes && /^utf(8bom|16)/.test(editorEncoding) };
}

/** Bytes that are not valid become U+FFFD. */
export function decodeText(bytes: Uint8Array, editorEncoding: string): string {
  return legacyHookDecode(bytes, formatOf(bytes, editorEncoding).encoding);
}

/** Undefined if the encoding lacks one of the characters. */
export function encodeText(text: string, { encoding, bom }: Format): Uint8Array | undefined {
  const marked = bom ? `\uFEFF${text}` : text;
  try {
    if (encoding === 'utf-8') return utf8fromString(marked);
    if (encoding === 'utf-16le') return utf16fromString(marked, 'uint8-le');
    if (encoding === 'utf-16be') return utf16fromString(marked, 'uint8-be');
    return (multibyte.has(encoding) ? createMultibyteEncoder : createSinglebyteEncoder)(encoding)(text);
  } catch {
    return undefined;
  }
}

/** One stray NUL in otherwise valid text does not make it binary. */
export function isBinary(text: string): boolean {
  const head = text.slice(0, 8000);
  const first = head.indexOf('\0');
  return first >= 0 && (head.includes('\0', first + 1) || head.includes('\uFFFD'));
}
