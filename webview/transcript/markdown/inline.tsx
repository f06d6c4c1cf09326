import type { MarkedToken, Token } from 'marked';
import type { ComponentChild } from 'preact';
import { Link } from '../link.tsx';
import { linkTarget, pathTarget } from './targets.ts';

const entity = /&[a-z][a-z\d]{1,30};/gi;
const decoded = new Map<string, string>();

/** marked leaves named entities as they are. The parser sees one entity and nothing else. */
function decode(name: string): string {
  const text =
    decoded.get(name) ?? new DOMParser().parseFromString(`<p>${name}`, 'text/html').body.textContent;
  // An unknown name can still begin with a known one, as in `&notes;`.
  if (text.length > 2) return name;
  decoded.set(name, text);
  return text;
}

export function inline(tokens: Token[], inLink = false): ComponentChild[] {
  return (tokens as MarkedToken[]).map((token) => inlineNode(token, inLink));
}

function inlineNode(token: MarkedToken, inLink: boolean): ComponentChild {
  switch (token.type) {
    case 'text':
      return token.text.replaceAll(entity, decode);
    case 'escape':
      return token.text;
    case 'strong':
      return <strong>{inline(token.tokens, inLink)}</strong>;
    case 'em':
      return <em>{inline(token.tokens, inLink)}</em>;
    case 'del':
      return <del>{inline(token.tokens, inLink)}</del>;
    case 'br':
      return <br />;
    case 'checkbox':
      return null;
    case 'codespan': {
      const target = inLink ? undefined : pathTarget(token.text);
      const code = <code>{token.text}</code>;
      return target ? <Link target={target}>{code}</Link> : code;
    }
    case 'link': {
      const target = linkTarget(token.href);
      return target ? <Link target={target}>{inline(token.tokens, true)}</Link> : token.raw;
    }
    // HTML and images stay text.
    default:
      return token.raw;
  }
}
