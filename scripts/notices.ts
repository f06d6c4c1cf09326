import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Metafile } from 'esbuild';
import { root } from './paths.ts';

/** The folders of the packages that have code or assets in the bundles. */
export function bundledPackages(metafiles: Metafile[]): string[] {
  const inputs = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  const folders = inputs.flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  return [...new Set(folders)].map((folder) => resolve(root, folder));
}

/** For packages that name the licence but ship no copy of it. */
const mitTerms = readFileSync(join(root, 'LICENSE'), 'utf8')
  .replace(/^[^]*?(?=Permission)/, '')
  .trim();

function notice(folder: string): string {
  const { name, version, license, author, repository } = JSON.parse(
    readFileSync(join(folder, 'package.json'), 'utf8'),
  );
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((file) => file.isFile() && /^(licen[cs]e|copying|notice|thirdpartynotices)/i.test(file.name))
    .map((file) => readFileSync(join(folder, file.name), 'utf8').trim());
  if (!license && texts.length === 0) throw new Error(`${name} is bundled, but states no licence.`);
  if (texts.length === 0 && license === 'MIT') texts.push(mitTerms);
  const facts = [`${name} ${version}`, license, author?.name ?? author, repository?.url ?? repository];
  return [facts.filter(Boolean).join('\n'), ...texts].join('\n\n');
}

export function notices(folders: string[]): string {
  const sections = ['Tiller includes the following software.', ...new Set(folders.map(notice).sort())];
  return `${sections.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
