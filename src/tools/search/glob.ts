import { plainSpelling } from '../../checkout/checkout.ts';

/** From the places in a path that the glob so far can end at, to those after one more of its tokens. */
type Step = (path: string, places: number[]) => number[];

/**
 * A test for any of a path's spellings. A glob with no slash matches at any depth, and one with no wildcard
 * also matches all that is in a folder. ripgrep's own globs would bring back the files that git ignores.
 */
export function globMatcher(given: string | undefined): (...spellings: string[]) => boolean {
  const glob = plainSpelling(given ?? '')
    .replaceAll('\\', '/')
    .replace(/^\.(\/|$)|\/$/g, '');
  if (glob === '') return () => true;
  if (glob.startsWith('!')) {
    const excluded = globMatcher(glob.slice(1));
    return (...spellings) => !excluded(...spellings);
  }
  // Not one regular expression, whose time would grow exponentially with the number of stars.
  const whole = sequence(`${glob.includes('/') ? '' : '**/'}${glob}`.toLowerCase());
  const takesFolders = !/[*?]/.test(glob);
  return (...spellings) =>
    spellings.some((spelling) => {
      const path = plainSpelling(spelling).toLowerCase();
      return whole(path, [0]).some((at) => at === path.length || (takesFolders && path[at] === '/'));
    });
}

function sequence(glob: string): Step {
  const tokens = glob.match(/(?:\*\*\/)+|\*+|\{[^{}]*\}|\[[\w.-]+\]|[^*?{[]+|[^]/g) ?? [];
  const steps = tokens.map(stepOf);
  return (path, start) =>
    steps.reduce((places, step) => (places.length > 0 ? step(path, places) : places), start);
}

/** Places are always in rising order. */
function stepOf(token: string): Step {
  if (token.endsWith('*/')) return anyFolders;
  if (token.startsWith('*')) return anyRun(token !== '*');
  if (token === '?') return oneOf(/[^/]/);
  const inner = token.slice(1, -1);
  if (/^\{.*\}$/s.test(token)) return either(inner.split(',').map(sequence));
  // Web frameworks put brackets in names, as in `[id].ts`.
  if (/^\[(?:0-9|a-z|\w)+\]$/.test(token)) return either([literal(token), oneOf(new RegExp(token))]);
  return literal(token);
}

function literal(text: string): Step {
  return (path, places) => places.filter((at) => path.startsWith(text, at)).map((at) => at + text.length);
}

function oneOf(characters: RegExp): Step {
  return (path, places) => places.filter((at) => characters.test(path.charAt(at))).map((at) => at + 1);
}

function either(steps: Step[]): Step {
  return (path, places) => merge(steps.flatMap((step) => step(path, places)));
}

function anyRun(crossesFolders: boolean): Step {
  return (path, places) => {
    const reached: number[] = [];
    for (let at of places) {
      if (at <= (reached.at(-1) ?? -1)) continue;
      reached.push(at);
      while (at < path.length && (crossesFolders || path[at] !== '/')) reached.push(++at);
    }
    return reached;
  };
}

function anyFolders(path: string, places: number[]): number[] {
  const reached = [...places];
  for (let at = path.indexOf('/', places[0]); at >= 0; at = path.indexOf('/', at + 1)) reached.push(at + 1);
  return places.length === 1 ? reached : merge(reached);
}

function merge(places: number[]): number[] {
  return [...new Set(places)].sort((a, b) => a - b);
}
