import { existsSync, readdirSync } from 'node:fs';
import { dirname, isAbsolute, parse } from 'node:path';
import { t } from '@vscode/l10n';
import type { Checkout, Place } from '../../checkout/checkout.ts';
import type { Argument } from './parse.ts';

const maxMatches = 500;

/** Why a program may not be given this argument unasked, taking it for a path. */
export function pathConcern(argument: Argument, cwd: string, checkout: Checkout): string | undefined {
  const paths = argument.glob ? globMatches(argument.value, cwd, checkout) : [argument.value];
  if (!paths) return t('Tiller can’t tell which files {0} stands for.', argument.value);
  for (const path of paths) {
    const concern = placeConcern(locateLiteral(checkout, path, cwd));
    if (concern) return concern;
  }
  return undefined;
}

/** The same for an allowed program, whose arguments may be anything: `--out=../a`, `HEAD:.env`, `/pattern/`. */
export function argumentConcern(argument: Argument, cwd: string, checkout: Checkout): string | undefined {
  if (argument.glob) return pathConcern(argument, cwd, checkout);
  const { value } = argument;
  const readings = new Set([value, value.replace(/^-\w|^@/, ''), value.replace(/^[^=:]*[=:]@?(?!\/\/)/, '')]);
  for (const reading of readings) {
    if (reading === '/dev/null') continue;
    const place = locateLiteral(checkout, reading, cwd);
    const concern = placeConcern(place);
    if (concern && !namesNothing(reading, place, checkout)) return concern;
  }
  return undefined;
}

export function placeConcern({ inside, secret, name }: Place): string | undefined {
  if (!inside) return t('{0} is outside the workspace.', name);
  return secret ? t('{0} may hold secrets.', name) : undefined;
}

/** A `~` that gets this far was quoted, so to the shell it is a plain name. */
export function locateLiteral(checkout: Checkout, path: string, cwd: string): Place {
  return checkout.locate(path.startsWith('~') ? `./${path}` : path, cwd);
}

/** Text such as `/api/users`, whose first name is not on the disk. Git's bash gives such paths other meanings. */
function namesNothing(text: string, { real }: Place, checkout: Checkout): boolean {
  if (process.platform === 'win32' || !isAbsolute(text) || checkout.isForeignShare(real)) return false;
  let top = real;
  while (dirname(top) !== parse(top).root) top = dirname(top);
  return !existsSync(top);
}

/** The folder, and no fewer files than the shell would match in it. Undefined if that is too hard to say. */
function globMatches(pattern: string, cwd: string, checkout: Checkout): string[] | undefined {
  const folder = pattern.slice(0, pattern.lastIndexOf('/') + 1);
  const pieces = pattern.slice(folder.length).toLowerCase().split(/[*?]/);
  const [start = '', end = ''] = [pieces[0], pieces.at(-1)];
  // `.*` can match `..`.
  if (/[*?]/.test(folder) || start === '.' || start === '..') return undefined;
  const place = locateLiteral(checkout, folder || '.', cwd);
  if (!place.inside) return [folder || '.'];
  const names = namesIn(place.real)?.filter((name) => {
    const hidden = name.startsWith('.') && !start.startsWith('.');
    return !hidden && name.toLowerCase().startsWith(start) && name.toLowerCase().endsWith(end);
  });
  // A file named `-R` would be taken for a flag.
  if (!names || names.length > maxMatches || (!folder && names.some((name) => name.startsWith('-')))) {
    return undefined;
  }
  return [pattern.replace(/[*?]/g, ''), ...names.map((name) => folder + name)];
}

function namesIn(folder: string): string[] | undefined {
  try {
    return readdirSync(folder);
  } catch {
    return undefined;
  }
}
