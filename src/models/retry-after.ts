import type { HttpFailure } from './http.ts';

const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** No limit lasts longer, and a far longer wait would end on no date that can be shown. */
const longestWaitMs = 366 * 24 * 3_600_000;

/** How long the server asks to be left alone, in whichever way its provider says so. */
export function retryAfterMs({ status, headers = {}, text }: HttpFailure): number | undefined {
  const header = (name: string) => headers[name]?.toString();
  const exact = header('retry-after-ms');
  // Gemini names its delay in the body.
  const named = exact
    ? `${exact}ms`
    : (header('retry-after') ?? /"retryDelay":\s*"([\d.]+s)"/.exec(text)?.[1]);
  if (named) return waitUntil(named);
  if (status !== 429) return undefined;
  // Every limit has a reset header, but only those with nothing remaining are in the way.
  const waits = Object.keys(headers)
    .filter((name) => /ratelimit.*reset/.test(name) && !Number(header(name.replace('reset', 'remaining'))))
    .flatMap((name) => waitUntil(header(name) ?? '') ?? []);
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

/** Reads seconds, an epoch time, a duration such as `6m0s`, or a date. */
function waitUntil(value: string): number | undefined {
  const number = Number(value);
  let wait: number;
  if (number > 1e12) wait = number - Date.now();
  else if (number > 1e9) wait = number * 1000 - Date.now();
  else if (!Number.isNaN(number)) wait = number * 1000;
  else if (/^([\d.]+(ms|[smh]))+$/.test(value)) {
    const parts = [...value.matchAll(/([\d.]+)(ms|[smh])/g)];
    wait = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (unitMs[unit] ?? 0), 0);
  } else wait = Date.parse(value) - Date.now();
  return Number.isFinite(wait) && wait <= longestWaitMs ? Math.max(0, Math.ceil(wait)) : undefined;
}
