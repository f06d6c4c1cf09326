import hljs from 'highlight.js/lib/common';

export interface Span {
  text: string;
  /** A highlight.js scope, such as `title.function`. */
  scope?: string;
}

export interface Highlighted {
  spans: Span[];
  /** The comment or string that is still open at the end, to be passed on to the next piece. */
  open: string;
}

type Node = string | { scope?: string; children: Node[] };

/** Longer text stays plain: it is minified code or data, and slow to highlight. */
const longest = 12_000;

function flatten(node: Node, scope?: string): Span[] {
  if (typeof node === 'string') return [{ text: node, scope }];
  return node.children.flatMap((child) => flatten(child, node.scope ?? scope));
}

/** `code` ends in a line break, and follows a piece that left `open` open. */
export function highlight(code: string, language: string, open: string): Highlighted {
  if (!hljs.getLanguage(language) || code.length > longest) return { spans: [{ text: code }], open: '' };
  // The tree is the only form of the result that is not HTML.
  const { _emitter: emitter } = hljs.highlight(open + code, { language, ignoreIllegals: true });
  const nodes = (emitter as unknown as { rootNode: { children: Node[] } }).rootNode.children;

  const spans: Span[] = [];
  let skip = open.length;
  for (const { text, scope } of nodes.flatMap((node) => flatten(node))) {
    const previous = spans.at(-1);
    if (previous && previous.scope === scope) previous.text += text;
    else if (text.length > skip) spans.push({ text: text.slice(skip), scope });
    skip = Math.max(0, skip - text.length);
  }

  const last = nodes.at(-1);
  const isOpen = typeof last === 'object' && /^(comment|string)/.test(last.scope ?? '');
  const stillOpen = isOpen ? flatten(last).reduce((text, span) => text + span.text, '') : '';
  // Its first line is enough to open it again.
  return { spans, open: stillOpen.slice(0, stillOpen.indexOf('\n') + 1) };
}
