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

/** The editor's name for an encoding, spelt as a `TextDecoder` takes it, if it knows that encoding at all. */
export function encodingLabel(editorEncoding: string): string {
  return (
    aliases[editorEncoding] ??
    editorEncoding.replace(/^windows(?=\d)/, 'windows-').replace(/^iso8859/, 'iso-8859-')
  );
}
