import { t } from '@vscode/l10n';
import type { MarkedToken, Token, Tokens } from 'marked';
import type { ComponentChild } from 'preact';
import { memo } from 'preact/compat';
import { useRef } from 'preact/hooks';
import { useKeptSelection } from '../selection.ts';
import { CodeBlock } from './code-block.tsx';
import { inline } from './inline.tsx';
import type { Block, MarkdownStream } from './stream.ts';
import { Table } from './table.tsx';
import './markdown.css';

const nested = (tokens: Token[]) => (tokens as MarkedToken[]).map((token) => blockNode([token]));

const Item = memo(
  ({ item }: { item: Tokens.ListItem }) => (
    <li class={item.task ? 'task' : undefined}>
      {item.task && (
        <span
          role="img"
          class={`codicon codicon-${item.checked ? 'pass' : 'circle-large'}`}
          aria-label={item.checked ? t('Done') : t('To do')}
        />
      )}
      {nested(item.tokens)}
    </li>
  ),
  (a, b) => a.item.raw === b.item.raw,
);

const Items = memo(({ piece }: { piece: Tokens.List }) => (
  <>
    {piece.items.map((item, index) => (
      <Item key={index} item={item} />
    ))}
  </>
));

function blockNode(block: Block): ComponentChild {
  const [token] = block;
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return null;
    case 'paragraph':
    case 'text':
      return <p>{inline(token.tokens ?? [token])}</p>;
    // One level for all: a model's levels say how large, not where in the page's outline.
    case 'heading':
      return <h2 class={`depth-${token.depth}`}>{inline(token.tokens)}</h2>;
    case 'hr':
      return <hr />;
    case 'blockquote':
      return <blockquote>{nested(token.tokens)}</blockquote>;
    case 'code':
      return <CodeBlock pieces={block as readonly Tokens.Code[]} />;
    case 'table':
      return <Table pieces={block as readonly Tokens.Table[]} />;
    case 'list': {
      const items = (block as readonly Tokens.List[]).map((piece, index) => (
        <Items key={index} piece={piece} />
      ));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    default:
      return <p class="verbatim">{token.raw.trimEnd()}</p>;
  }
}

const BlockView = memo(({ block }: { block: Block }) => <>{blockNode(block)}</>);

/** Blocks are drawn in sections, and neither Preact nor the browser looks into a settled one again. */
const sectionLength = 24;

interface SectionProps {
  stream: MarkdownStream;
  start: number;
  /** The blocks after the settled ones. Left out once the whole section is settled. */
  live?: Block[];
}

const Section = memo(({ stream: { settled }, start, live = [] }: SectionProps) => {
  const blocks = [
    ...settled.slice(start, start + sectionLength),
    ...live.slice(Math.max(0, start - settled.length)),
  ];
  return (
    <div class="markdown-section">
      {blocks.slice(0, sectionLength).map((block, index) => (
        <BlockView key={index} block={block} />
      ))}
    </div>
  );
});

interface MarkdownProps {
  stream: MarkdownStream;
  /** The stream's own answer to `live`. */
  live: Block[];
}

export function Markdown({ stream, live }: MarkdownProps) {
  const root = useRef<HTMLDivElement>(null);
  useKeptSelection(root);
  const { length } = stream.settled;
  const sections = [];
  for (let start = 0; start < length + live.length; start += sectionLength)
    sections.push(
      <Section
        key={start}
        stream={stream}
        start={start}
        live={start + sectionLength > length ? live : undefined}
      />,
    );
  return (
    <div ref={root} class="markdown">
      {sections}
    </div>
  );
}
