import { MIMEType } from 'node:util';
import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import { causeOf } from '../protocol/errors.ts';
import { allow, done, failed, type Tool, type ToolOutcome } from './tool.ts';

const schema = z.object({ url: z.string(), offset: z.optional(z.number()) });

const maxBytes = 3_000_000;
const pageLength = 30_000;
const maxRedirects = 5;
const timeoutSeconds = 30;
const textual = /^text\/|[/+](?:json|xml|javascript|yaml)$/;

export const fetchPage: Tool<z.infer<typeof schema>> = {
  name: 'fetch_page',
  description: 'Read a web page as text.',
  kind: 'fetch',
  effect: 'read',
  schema,
  describe: ({ url }) => ({ title: url }),
  prepare({ url: given, offset = 0 }) {
    const url = URL.parse(given);
    if (!url || !/^https?:$/.test(url.protocol))
      throw new Error('The url must start with http:// or https://.');
    if (url.username || url.password) throw new Error('The url must not hold a user name or a password.');
    return {
      // The address itself can carry data out, so no host is allowed for good.
      permission: (mode) =>
        mode === 'full' ? allow : { kind: 'ask', card: { title: t('Fetch this page?'), detail: url.href } },
      async run({ signal }) {
        const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
        try {
          return await readPage(url, Math.max(0, Math.trunc(offset)), AbortSignal.any([signal, timeout]));
        } catch (error) {
          if (signal.aborted) return { status: 'interrupted', text: 'Stopped before the page was read.' };
          if (timeout.aborted) return failed(`${url.host} did not send the page within ${timeoutSeconds} s.`);
          return failed(`Could not fetch ${url.href}: ${causeOf(error)}`);
        }
      },
    };
  },
};

async function readPage(url: URL, offset: number, signal: AbortSignal, redirects = 0): Promise<ToolOutcome> {
  const headers = { 'user-agent': 'Tiller', accept: 'text/markdown, text/html;q=0.9, */*;q=0.5' };
  const response = await fetch(url, { signal, headers, redirect: 'manual' });
  const location = response.headers.get('location');
  if (location && response.status >= 300 && response.status < 400) {
    await response.body?.cancel();
    const next = new URL(location, url);
    if (next.origin !== url.origin) {
      return done(`The page redirects to another origin, which was not fetched: ${next.href}`);
    }
    if (redirects === maxRedirects) return failed(`The page redirects more than ${maxRedirects} times.`);
    return readPage(next, offset, signal, redirects + 1);
  }

  const type = new MIMEType(response.headers.get('content-type') ?? 'text/plain');
  if (!textual.test(type.essence)) {
    await response.body?.cancel();
    return failed(`HTTP ${response.status}: the content is ${type.essence}, not text.`);
  }
  const bytes = await readBody(response);
  const { pageText } = await import('./page-text.ts');
  const text = await pageText(bytes.subarray(0, maxBytes), type, url, signal);
  const end = offset + pageLength;
  const lines = [text.slice(offset, end).toWellFormed() || '(no text)'];
  if (end < text.length) lines.push(`[${text.length - end} more characters: use offset ${end}]`);
  else if (bytes.length > maxBytes) lines.push(`[Only the first ${maxBytes} bytes of a page are read]`);
  return response.ok ? done(lines.join('\n')) : failed([`HTTP ${response.status}`, ...lines].join('\n'));
}

/** Stops just past the limit. */
async function readBody(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) break;
  }
  return Buffer.concat(chunks);
}
