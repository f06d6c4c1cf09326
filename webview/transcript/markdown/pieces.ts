import type { MarkedToken, Tokens } from 'marked';

/** How many lines, rows or items of a long block are settled at a time. */
export const pieceLength = 24;

export interface Cut {
  piece: MarkedToken;
  /** Markdown that opens the same block again and holds what the piece left out. */
  rest: string;
}

/**
 * Takes the finished start off a long code block, table or list. `source` is the token's Markdown, in whole
 * lines. The last line, row or item always stays behind, since what follows may still belong to it.
 */
export function cutPiece(token: MarkedToken, source: string, length: number): Cut | undefined {
  if (token.type === 'code' && !token.codeBlockStyle) return cutCode(token, source, length);
  if (token.type === 'table') return cutTable(token, source, length);
  if (token.type === 'list') return cutList(token, source, length);
  return undefined;
}

/** The lines of a code token. marked keeps a final line break only after a blank line. */
export function codeLines(token: Tokens.Code): string[] {
  return token.text === '' ? [] : token.text.replace(/\n$/, '').split('\n');
}

function cutCode(token: Tokens.Code, source: string, length: number): Cut | undefined {
  const lines = codeLines(token);
  if (lines.length <= length + 1) return undefined;
  return {
    piece: { ...token, text: `${lines.slice(0, length).join('\n')}\n` },
    rest: source.split('\n').toSpliced(1, length).join('\n'),
  };
}

function cutTable(token: Tokens.Table, source: string, length: number): Cut | undefined {
  if (token.rows.length <= length) return undefined;
  return {
    piece: { ...token, rows: token.rows.slice(0, length) },
    rest: source.split('\n').toSpliced(2, length).join('\n'),
  };
}

function cutList(token: Tokens.List, source: string, length: number): Cut | undefined {
  // Items can be long, so a list is also cut by its size.
  const count = source.length > length * 80 ? token.items.length - 1 : length;
  if (count === 0 || token.items.length <= count) return undefined;
  const items = token.items.slice(0, count);
  const taken = items.map((item) => item.raw).join('');
  if (!source.startsWith(taken)) return undefined;
  return { piece: { ...token, items }, rest: source.slice(taken.length) };
}
