import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { utf16fromString } from '@exodus/bytes/utf16.js';
import { utf8fromString } from '@exodus/bytes/utf8.js';
import { encodingLabel } from '../../checkout/encoding-label.ts';

/** How a file's text is stored. */
export interface Format {
  /** A WHATWG encoding name. */
  encoding: string;
  bom: boolean;
}

const multibyte = new Set(['big5', 'euc-jp', 'euc-kr', 'gb18030', 'gbk', 'shift_jis']);

/** The WHATWG name for one of the editor's. */
export function standardEncoding(editorEncoding: string): string | undefined {
  return normalizeEncoding(encodingLabel(editorEncoding)) ?? undefined;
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

export function withEndings(text: string, ending: string): string {
  return text.replace(/\r\n|\r|\n/g, ending);
}

export function toLf(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

/** The ending of the first line. */
export function endingOf(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
}

/** Each line keeps its ending. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

/** The line, from 1, that holds `offset`. */
export function lineAt(lfText: string, offset: number): number {
  let line = 1;
  for (let at = lfText.indexOf('\n'); at >= 0 && at < offset; at = lfText.indexOf('\n', at + 1)) line++;
  return line;
}

// Providers refuse larger images, and one in the history would fail every later request.
const imageBytes = 3.75 * 1024 * 1024;
const imageSide = 8000;

const signatures = {
  'image/png': /^89504e470d0a1a0a.{32}/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

/** Undefined if the bytes are not of a type that models take. Throws if the image is too large for them. */
export function imageTypeOf(name: string, bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, 24);
  const mimeType = Object.entries(signatures).find(([, signature]) => signature.test(head))?.[0];
  const side = mimeType === 'image/png' ? Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20)) : 0;
  if (mimeType && (bytes.length > imageBytes || side > imageSide))
    throw new Error(`${name} is too large to show: the limits are 3.75 MB and ${imageSide} pixels a side.`);
  return mimeType;
}
