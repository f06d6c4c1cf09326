import { once } from 'node:events';
import type { MIMEType } from 'node:util';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { convert } from 'html-to-text';

const convertTimeoutMs = 5000;
const skipped = ['nav', 'footer', 'svg', 'noscript', 'template', 'button', 'img', '[hidden]'];
const headings = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];

/** The readable text of a fetched page, with links that can be fetched in turn. */
export async function pageText(
  bytes: Uint8Array,
  type: MIMEType,
  url: URL,
  signal: AbortSignal,
): Promise<string> {
  const text = legacyHookDecode(bytes, normalizeEncoding(type.params.get('charset') ?? '') ?? 'utf-8');
  if (!type.subtype.includes('html')) return text;
  // Some HTML, such as a very deep nest, takes minutes. So this file runs again in a thread, which can be ended.
  const worker = new Worker(import.meta.filename, {
    workerData: { html: text, url: url.href } satisfies Job,
  });
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), convertTimeoutMs);
  try {
    const wanted = AbortSignal.any([signal, late.signal]);
    const [converted] = (await once(worker, 'message', { signal: wanted })) as [string];
    return converted;
  } catch {
    throw new Error('its HTML is too complex to turn into text.');
  } finally {
    clearTimeout(timer);
    void worker.terminate();
  }
}

interface Job {
  html: string;
  url: string;
}

const job = workerData as Partial<Job> | null;
if (!isMainThread && job?.html !== undefined) parentPort?.postMessage(htmlText(job as Job));

function htmlText({ html, url }: Job): string {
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
          pathRewrite: (path: string) => (path.startsWith('#') ? path : (URL.parse(path, url)?.href ?? path)),
        },
      },
      // Not laid out in columns: the padding would grow with the product of rows and width.
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
    ],
  });
}
