// Lists what each language lacks, drops what the source no longer uses, and rewrites the files in order.
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getL10nPseudoLocalized } from '@vscode/l10n-dev';
import { root } from './paths.ts';

export type Strings = Record<string, string>;

export const languages = ['pt-pt', 'zh-cn', 'zh-hk', 'zh-tw'];

const call = /(?<![\w$.])t\(\s*(?:'((?:[^'\\\n]|\\.)*)'\s*[,)]|"((?:[^"\\\n]|\\.)*)"\s*[,)])?/g;

function unescape(literal: string): string {
  return JSON.parse(
    `"${literal.replaceAll(/\\.|"/g, (part) => ({ "\\'": "'", '"': '\\"' })[part] ?? part)}"`,
  );
}

/** The strings that `source` passes to `t`, and the lines on which it passes anything but one literal. */
export function extract(source: string): { texts: string[]; unreadable: number[] } {
  const texts: string[] = [];
  const unreadable: number[] = [];
  for (const { 1: single, 2: double, index } of source.matchAll(call)) {
    const literal = single ?? double;
    if (literal === undefined) unreadable.push(source.slice(0, index).split('\n').length);
    else texts.push(unescape(literal));
  }
  return { texts, unreadable };
}

/** In the order of the source, so that a translator sees each string among its neighbours. */
export function sourceStrings(): { english: Strings; unreadable: string[] } {
  const english: Strings = {};
  const unreadable: string[] = [];
  const files = globSync('{src,webview}/**/*.{ts,tsx}', { cwd: root }).map((file) =>
    file.replaceAll('\\', '/'),
  );
  for (const file of files.toSorted()) {
    const found = extract(readFileSync(join(root, file), 'utf8'));
    for (const text of found.texts) english[text] = text;
    unreadable.push(...found.unreadable.map((line) => `${file}:${line}`));
  }
  return { english, unreadable };
}

export function readStrings(file: string): Strings {
  return existsSync(join(root, file)) ? JSON.parse(readFileSync(join(root, file), 'utf8')) : {};
}

/** Each file of translations, beside the English that it translates. */
export function catalogues(english: Strings) {
  const manifest = readStrings('package.nls.json');
  return languages
    .flatMap((language) => [
      { file: `l10n/bundle.l10n.${language}.json`, english },
      { file: `package.nls.${language}.json`, english: manifest },
    ])
    .map((catalogue) => {
      const translated = readStrings(catalogue.file);
      return {
        ...catalogue,
        translated,
        missing: Object.keys(catalogue.english).filter((key) => !translated[key]),
        unused: Object.keys(translated).filter((key) => !(key in catalogue.english)),
      };
    });
}

/** Accented and longer, as real translations are, between brackets that show where it is cut. */
export function pseudoLocale(english: Strings): Strings {
  const accented = Object.entries(getL10nPseudoLocalized(english) as Strings);
  return Object.fromEntries(accented.map(([key, text]) => [key, `⟦${text}⟧`]));
}

if (import.meta.main) {
  const { english, unreadable } = sourceStrings();
  const faults = unreadable.map((place) => `${place}: t() needs one string literal`);
  for (const { file, translated, missing, unused, ...catalogue } of catalogues(english)) {
    const kept = Object.keys(catalogue.english).map((key) => [key, translated[key]]);
    writeFileSync(join(root, file), `${JSON.stringify(Object.fromEntries(kept), null, 2)}\n`);
    for (const key of unused) console.log(`${file}: removed ${JSON.stringify(key)}`);
    faults.push(...missing.map((key) => `${file}: lacks ${JSON.stringify(key)}`));
  }
  console.log(faults.join('\n') || `All ${Object.keys(english).length} strings are translated.`);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
