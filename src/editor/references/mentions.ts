import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Checkout } from '../../checkout/checkout.ts';
import { atSign, linesSuffix, nameGoesOn } from '../../protocol/mentions.ts';
import type { Reference } from '../../protocol/operations.ts';
import type { ReferenceChoice } from '../../protocol/panel.ts';

export type LinesReference = Extract<Reference, { kind: 'lines' }>;

/** How the text names some lines of a file, so that they can be found again from the text alone. */
export function labelLines(file: string, { from, to, symbol }: LinesReference): string {
  return `${file}:${from}${to > from ? `-${to}` : ''}${symbol ? `#${symbol}` : ''}`;
}

const longestName = 900;
const lines = new RegExp(`^${linesSuffix.source}`, 'u');
const goesOn = new RegExp(`^(?:${nameGoesOn.source})`);

/**
 * The files, folders and lines that `text` names after an `@`. The text may be anyone's, so this finds only
 * what the model could read unasked: no likely secret, and nothing outside the workspace.
 */
export async function findMentions(checkout: Checkout, text: string): Promise<ReferenceChoice[]> {
  const listings = new Map<string, Dirent[]>();

  /** A name may hold spaces, so only the folder's entries can say where it ends. The longest wins. */
  async function findIn(
    folder: string,
    written: string,
    start: number,
  ): Promise<ReferenceChoice | undefined> {
    if (!listings.has(folder))
      listings.set(folder, await readdir(folder, { withFileTypes: true }).catch(() => []));
    const entries = listings.get(folder)!.filter(({ name }) => written.startsWith(name, start));
    for (const entry of entries.sort((a, b) => b.name.length - a.name.length)) {
      const [path, end] = [join(folder, entry.name), start + entry.name.length];
      const found =
        written[end] === '/' && !entry.isFile()
          ? ((await findIn(path, written, end + 1)) ?? endingAt(written, end + 1, { kind: 'folder', path }))
          : !entry.isDirectory() && fileAt(path, written, end);
      if (found) return found;
    }
    return undefined;
  }

  const folders = checkout.folders();
  const found = new Map<string, ReferenceChoice>();
  for (const { index } of text.matchAll(new RegExp(atSign, 'g'))) {
    const written = text.slice(index + 1, index + 1 + longestName);
    const root = folders.length > 1 ? folders.find(({ name }) => written.startsWith(`${name}/`)) : undefined;
    const start = root ? root.name.length + 1 : written.startsWith('./') ? 2 : 0;
    const folder = root ?? folders[0];
    const choice = folder && (await findIn(folder.path, written, start));
    if (choice) found.set(choice.label, choice);
  }
  return [...found.values()].filter(({ reference }) => {
    const place = 'path' in reference && checkout.locate(reference.path);
    return place && place.inside && !place.secret;
  });
}

function fileAt(path: string, written: string, end: number): ReferenceChoice | undefined {
  const match = lines.exec(written.slice(end));
  if (!match) return endingAt(written, end, { kind: 'file', path });
  const [suffix, from, to = from, symbol] = match;
  return endingAt(written, end + suffix.length, {
    kind: 'lines',
    path,
    from: Number(from),
    to: Number(to),
    symbol,
  });
}

function endingAt(written: string, end: number, reference: Reference): ReferenceChoice | undefined {
  return goesOn.test(written.slice(end)) ? undefined : { label: written.slice(0, end), reference };
}
