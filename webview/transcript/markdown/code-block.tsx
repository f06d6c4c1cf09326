import { signal } from '@preact/signals';
import { t } from '@vscode/l10n';
import type { Tokens } from 'marked';
import { memo } from 'preact/compat';
import { useRef } from 'preact/hooks';
import { CopyButton } from '../controls.tsx';
import { useKeptSelection } from '../selection.ts';
import type { highlight, Highlighted } from './highlighter.ts';
import { codeLines } from './stream.ts';

const highlighter = signal<typeof highlight>();
let loading: Promise<unknown> | undefined;

/** Goes up whenever a pause ends, which redraws the blocks that were left plain. */
const resumed = signal(0);
const budgetMs = 12;
let spentMs = 0;
let isPausing = false;

/** Highlighting gets a short time in each task, so that a long reply or a new page doesn't block typing. */
function withinBudget<T>(work: () => T): T | undefined {
  if (!isPausing) {
    isPausing = true;
    setTimeout(() => {
      const wasOver = spentMs > budgetMs;
      [spentMs, isPausing] = [0, false];
      if (wasOver) resumed.value++;
    });
  }
  if (spentMs > budgetMs) {
    // Reading the signal is what has this block drawn again.
    const _subscription = resumed.value;
    return undefined;
  }
  const start = performance.now();
  const result = work();
  spentMs += performance.now() - start;
  return result;
}

const highlighted = new WeakMap<Tokens.Code, Highlighted>();
const textOf = (piece: Tokens.Code) => codeLines(piece).reduce((text, line) => `${text}${line}\n`, '');

function highlightPieces(pieces: readonly Tokens.Code[], language: string): void {
  // Loading it fills a task by itself.
  loading ??= import('./highlighter.ts').then((module) =>
    setTimeout(() => (highlighter.value = module.highlight)),
  );
  const { value: run } = highlighter;
  if (!run) return;
  for (let at = pieces.findLastIndex((piece) => highlighted.has(piece)) + 1; at < pieces.length; at++) {
    const piece = pieces[at]!;
    const open = at === 0 ? '' : highlighted.get(pieces[at - 1]!)!.open;
    const result = withinBudget(() => run(textOf(piece), language, open));
    if (!result) return;
    highlighted.set(piece, result);
  }
}

const Piece = memo(({ piece, result }: { piece: Tokens.Code; result?: Highlighted }) => (
  <span class="code-piece">
    {result?.spans.map(({ text, scope }) => (scope ? <span data-scope={scope}>{text}</span> : text)) ??
      textOf(piece)}
  </span>
));

export function CodeBlock({ pieces }: { pieces: readonly Tokens.Code[] }) {
  const language = /^[\w+#-]*/.exec(pieces[0]?.lang ?? '')![0];
  if (language) highlightPieces(pieces, language);
  const code = useRef<HTMLPreElement>(null);
  useKeptSelection(code);
  return (
    <div class="code-block">
      <div class="code-header">
        <span class="muted ellipsis">{language}</span>
        <CopyButton label={t('Copy code')} text={() => pieces.flatMap(codeLines).join('\n')} />
      </div>
      <pre ref={code} tabIndex={0}>
        <code>
          {pieces.map((piece, index) => (
            <Piece key={index} piece={piece} result={highlighted.get(piece)} />
          ))}
        </code>
      </pre>
    </div>
  );
}
