import type { MIMEType } from 'node:util';
import { runInNewContext } from 'node:vm';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { convert } from 'html-to-text';

const convertTimeoutMs = 3000;
const skipped = ['nav', 'footer', 'svg', 'noscript', 'template', 'button', 'img', '[hidden]'];
const headings = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];

/** The readable text of a fetched page, with links that can be fetched in turn. */
export function pageText(bytes: Uint8Array, type: MIMEType, url: URL): string {
  const text = legacyHookDecode(bytes, type.params.get('charset') ?? 'utf-8');
  if (!type.subtype.includes('html')) return text;
  try {
    // Some HTML, such as a very deep nest, takes minutes, and this is the one way to cut short code that blocks.
    return runInNewContext(
      'run()',
      { run: () => htmlText(text, url) },
      { timeout: convertTimeoutMs },
    ) as string;
  } catch {
    throw new Error('its HTML is too complex to turn into text.');
  }
}

function htmlText(html: string, url: URL): string {
  return convert(html, {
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
