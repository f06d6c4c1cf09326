import { readFileSync } from 'node:fs';
import { t } from '@vscode/l10n';
import type { Place } from '../../checkout/checkout.ts';
import { messageOf } from '../../protocol/errors.ts';
import { decodeText, isBinary, toLf } from '../files/encoding.ts';
import { fileSize, wholeFileBytes } from '../files/text-file.ts';
import type { Editor } from '../host.ts';

/** A file that reaches the model unasked. Undefined if it is missing or unreadable, and the user hears why. */
export function readProjectFile(editor: Editor, place: Place): string | undefined {
  try {
    const size = fileSize(place);
    if (size === undefined) return undefined;
    if (size <= wholeFileBytes) {
      const text = decodeText(readFileSync(place.real), editor.encoding(place.real));
      if (!isBinary(text)) return toLf(text).trim();
    }
    editor.warn(t('Tiller left out {0}, which is too large or is not text.', place.name));
  } catch (error) {
    editor.warn(t('Tiller could not read {0}: {1}', place.name, messageOf(error)));
  }
  return undefined;
}

/** Parts a Markdown file, with LF endings, into the lines of its YAML front matter and the rest. */
export function splitFrontMatter(text: string): { lines: string[]; body: string } {
  const all = text.split('\n');
  const isRule = (line = '') => line.trimEnd() === '---';
  const end = isRule(all[0]) ? all.findIndex((line, index) => index > 0 && isRule(line)) : -1;
  const lines = all.slice(1, Math.max(end, 1));
  const content = lines.filter((line) => line.trim() !== '');
  // Prose between two rules is a part of the text.
  const isYaml =
    content.length === 0 ||
    /^["']?[\w-]+["']? *:(?:\s|$)/.test(content.find((line) => !line.startsWith('#')) ?? '');
  return end > 0 && isYaml
    ? {
        lines,
        body: all
          .slice(end + 1)
          .join('\n')
          .trim(),
      }
    : { lines: [], body: text };
}

/** One text field of the front matter, on one line. Undefined if it is missing or empty. */
export function frontMatterField(text: string, field: string): string | undefined {
  const { lines } = splitFrontMatter(text);
  const key = new RegExp(`^["']?${field}["']? *:`);
  const start = lines.findIndex((line) => key.test(line));
  if (start < 0) return undefined;
  const end = lines.findIndex((line, index) => index > start && /^\S/.test(line));
  const value = lines
    .slice(start, end < 0 ? undefined : end)
    .join(' ')
    .replace(key, '')
    .replace(/\s+/g, ' ')
    .trim();
  const block = /^[>|][+-]?(?: |$)/.exec(value);
  if (block) return value.slice(block[0].length) || undefined;
  const [, quote, quoted] = /^(["'])(.*)\1(?: #.*)?$/.exec(value) ?? [];
  const unquoted = quote === '"' ? quoted?.replace(/\\(["\\])/g, '$1') : quoted?.replaceAll("''", "'");
  return (unquoted ?? value.replace(/(?:^| )#.*/, '')) || undefined;
}
