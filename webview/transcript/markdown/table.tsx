import type { Tokens } from 'marked';
import { memo } from 'preact/compat';
import { useMemo } from 'preact/hooks';
import { inline } from './inline.tsx';

const Row = memo(
  ({ cells }: { cells: Tokens.TableCell[] }) => (
    <tr>
      {cells.map(({ header, align, tokens, text }) => {
        const Cell = header && text ? 'th' : 'td';
        return <Cell class={align ?? undefined}>{inline(tokens)}</Cell>;
      })}
    </tr>
  ),
  (a, b) =>
    a.cells.length === b.cells.length &&
    a.cells.every(
      ({ text, align }, index) => text === b.cells[index]!.text && align === b.cells[index]!.align,
    ),
);

const Body = memo(({ piece }: { piece: Tokens.Table }) => (
  <tbody>
    {piece.rows.map((cells, index) => (
      <Row key={index} cells={cells} />
    ))}
  </tbody>
));

/** Grid columns to suit the first rows. */
function columnsOf({ header, rows }: Tokens.Table): Record<string, string> {
  const columns = header
    .map((cell, index) => Math.max(4, cell.text.length, ...rows.map((row) => row[index]?.text.length ?? 0)))
    .map((longest) => ({ least: Math.min(longest, 14) + 3, share: Math.min(longest, 60) }));
  return {
    '--columns': columns.map(({ least, share }) => `minmax(${least}ch, ${share}fr)`).join(' '),
    '--least-width': `${columns.reduce((sum, { least }) => sum + least, 0)}ch`,
  };
}

/** A long table gets fixed columns: the browser would otherwise measure every row again for each new one. */
export function Table({ pieces }: { pieces: readonly Tokens.Table[] }) {
  const first = pieces[0]!;
  const isLong = pieces.length > 1;
  const style = useMemo(() => (isLong ? columnsOf(first) : undefined), [first, isLong]);
  return (
    <div class="table" tabIndex={0}>
      <table class={isLong ? 'long' : undefined} style={style}>
        <thead>
          <Row cells={first.header} />
        </thead>
        {pieces.map((piece, index) => (
          <Body key={index} piece={piece} />
        ))}
      </table>
    </div>
  );
}
