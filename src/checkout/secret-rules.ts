import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { diffHeading, isLikelySecret } from './sensitive-paths.ts';

export interface Span {
  start: number;
  end: number;
}

// It would keep a record of every scan for ever.
secretLintProfiler.setEnabled(false);

const config = {
  // A comment that tells a linter to overlook a key is no leave to send it to a model.
  rules: rules
    .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule })),
};

/** Kinds that secretlint lacks: Google's, other `sk-` keys of model providers, and signed web tokens. */
const moreKeys = [
  /\b(?:AIza[\w-]{35}|ya29\.[\w-]{40,}|GOCSPX-[\w-]{28})/g,
  /(?<![\w-])sk-(?:[a-z\d]{2,8}-){0,2}(?=[\w-]*?[A-Za-z\d]{20})[\w-]{32,}/g,
  /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
];

/** A value that has no known form, but is given to a name such as `apiKey` and reads like no words. */
const namedValue =
  /(?:(?:(?:api|access|secret|private)[_-]?key|secret|token|passw(?:or)?d|\b_?auth)["']?[ \t]{0,8}[:=][ \t]{0,8}["']?|\b(?:Bearer|Basic) )([\w+/-]{20,}=*)(?![\w+/=(-]|\.\w)/gi;
const uuid = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A line of a private key, which a search, a diff or a part of a file shows without the rest. */
const keyLine =
  /(?<![A-Za-z\d+/]|sha384-)\+?([A-Za-z\d+/]{70}|[A-Za-z\d+/]{64})(?=(?:\\n)?["' +,]{0,4}\r?$)/gm;
const publicBlock = /-----BEGIN (?![A-Z ]*PRIVATE)[^]*?(?:-----END|$)/g;

const fileHunks = /(?:[^@d].*\n|de.*\n)*(@@.*\n(?:[-+ @\\].*\n?)*)/;
const fileInDiff = new RegExp(diffHeading.source + fileHunks.source, 'gm');

export async function findKeys(text: string): Promise<Span[]> {
  const publicSpans = spansOf(text, publicBlock);
  const isPublic = ({ start }: Span) => publicSpans.some((span) => span.start < start && start < span.end);
  const valueAt = ({ start, end }: Span) => text.slice(start, end);
  return [
    ...(await linted(text)),
    ...valuesInDiffs(text),
    ...moreKeys.flatMap((pattern) => spansOf(text, pattern)),
    ...spansOf(text, namedValue).filter((span) => uuid.test(valueAt(span)) || looksRandom(valueAt(span))),
    ...spansOf(text, keyLine).filter((span) => isMixedCase(valueAt(span)) && !isPublic(span)),
  ];
}

async function linted(text: string): Promise<Span[]> {
  const source = { content: text, filePath: 'result.txt', ext: '.txt', contentType: 'text' } as const;
  const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
  return messages.flatMap(({ range, data }) => {
    // Some rules report the range of the key's name, so the key is looked up by its text.
    const values = Object.values<unknown>(data ?? {}).filter((value) => typeof value === 'string');
    const found = values.toSorted((a, b) => b.length - a.length)[0] ?? text.slice(...range);
    const start = text.indexOf(found, range[0]);
    if (start < 0) return { start: range[0], end: range[1] };
    // The model still needs the rest of an address, and a key's lines keep their numbers.
    const parts = found.includes('PRIVATE KEY')
      ? spansOf(found, /(?<=[\s-]|\\n)[A-Za-z\d+/]{8,}=*/g)
      : spansOf(found, /:\/\/[^:/]+:([^@]+)(?=@)/g);
    const spans = parts.length > 0 ? parts : [{ start: 0, end: found.length }];
    return spans.map((span) => ({ start: start + span.start, end: start + span.end }));
  });
}

/** Git shows files that could not be read unasked. There every value counts, whatever it looks like. */
function valuesInDiffs(text: string): Span[] {
  const files = text.matchAll(fileInDiff);
  return Array.from(files).flatMap(({ 0: whole, 1: path = '', 2: hunks = '', index }) => {
    if (!isLikelySecret(path)) return [];
    const offset = index + whole.length - hunks.length;
    // A hunk's heading quotes a line too.
    const values = spansOf(hunks, /^(?:[-+ ]|@@ [^@\n]*@@)[ \t]*(?:["\w. -]{1,80}[:=] ?)?([^\s{}[\]].*)/gm);
    return values.map(({ start, end }) => ({ start: offset + start, end: offset + end }));
  });
}

/** Each match, or its group where it has one. The group must end the match. */
function spansOf(text: string, pattern: RegExp): Span[] {
  return Array.from(text.matchAll(pattern), ({ 0: whole, 1: part = whole, index }) => ({
    start: index + whole.length - part.length,
    end: index + whole.length,
  }));
}

/** Names and sentences seldom go from letters to digits and back. */
function looksRandom(value: string): boolean {
  return (
    count(value, /[A-Za-z]\d|\d[A-Za-z]/g) >= 4 ||
    (isMixedCase(value) && count(value, /[a-z][A-Z]/g) >= value.length / 6)
  );
}

function isMixedCase(value: string): boolean {
  return count(value, /[A-Z]/g) >= value.length / 5 && count(value, /[a-z]/g) >= value.length / 8;
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
