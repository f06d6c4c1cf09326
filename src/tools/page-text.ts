import type { MIMEType } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { convert } from 'html-to-text';

const skipped = ['nav', 'footer', 'svg', 'noscript', 'template', 'button', 'img', '[hidden]'];
const headings = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];

/** The readable text of a fetched page, with links that can be fetched in turn. */
export function pageText(bytes: Uint8Array, type: MIMEType, url: URL): string {
  const text = legacyHookDecode(bytes, type.params.get('charset') ?? 'utf-8');
  if (!type.subtype.includes('html')) return text;
  return convert(text, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      ...skipped.map((selector) => ({ selector, format: 'skip' })),
      ...headings.map((selector) => ({ selector, options: { uppercase: false } })),
      {
        selector: 'a',
        options: {
          hideLinkHrefIfSameAsText: true,
          pathRewrite: (path: string) =>
            path.startsWith('#') ? path : (URL.parse(path, url.href)?.href ?? path),
        },
      },
      // Not laid out in columns: the padding would grow with the product of rows and width.
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
    ],
  });
}
