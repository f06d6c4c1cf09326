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

/** Parts a Markdown file, with LF endings, into its YAML front matter and the rest. */
export function splitFrontMatter(text: string): { yaml: string; body: string } {
  const [whole, yaml = ''] = /^---[ \t]*\n((?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  // Prose between two rules is a part of the text.
  const isYaml = !yaml.trim() || /^(?:(?:#.*|[ \t]*)\n)*["']?[\w-]+["']? *:\s/.test(yaml);
  return whole && isYaml ? { yaml, body: text.slice(whole.length).trim() } : { yaml: '', body: text };
}

/** One text field of the front matter, on one line. Undefined if it is missing or empty. */
export async function frontMatterField(text: string, field: string): Promise<string | undefined> {
  // People write what YAML forbids, such as `description: Use when: …`. So each field is read by itself,
  // and one that is not a YAML string stands as it was written.
  const entry = new RegExp(`^["']?${field}["']? *:(.*(?:\n(?!\\S).*)*)`, 'm');
  const written = entry.exec(splitFrontMatter(text).yaml)?.[1];
  if (written === undefined) return undefined;
  const document = (await import('yaml')).parseDocument(`field: ${written}`, { schema: 'failsafe' });
  const value = document.errors.length === 0 && document.get('field');
  return (typeof value === 'string' ? value : written).replace(/\s+/g, ' ').trim() || undefined;
}
