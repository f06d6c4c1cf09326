/**
 * A test for any of a path's spellings. A glob with no slash matches at any depth, and one with no wildcard
 * also matches all that is in a folder. ripgrep's own globs would bring back the files that git ignores.
 */
export function globMatcher(given: string | undefined): (...spellings: string[]) => boolean {
  const glob = (given ?? '').replaceAll('\\', '/').replace(/^\.(\/|$)|\/$/g, '');
  if (glob === '') return () => true;
  if (glob.startsWith('!')) {
    const excluded = globMatcher(glob.slice(1));
    return (...spellings) => !excluded(...spellings);
  }
  const start = glob.includes('/') ? '^' : '(?:^|/)';
  const end = /[*?]/.test(glob) ? '$' : '(?:/|$)';
  const expression = new RegExp(start + translate(glob) + end, 'i');
  return (...spellings) => spellings.some((path) => expression.test(path));
}

function translate(glob: string): string {
  return glob.replace(/(?:\*\*\/)+|\*+|\{[^{}]*\}|\[[\w.-]+\]|[^\w/]/g, (token) => {
    if (token.endsWith('*/')) return '(?:.*/)?';
    if (token.startsWith('*')) return token === '*' ? '[^/]*' : '.*';
    if (token === '?') return '[^/]';
    if (token.length === 1) return `\\${token}`;
    const inner = token.slice(1, -1);
    if (token.startsWith('{')) return `(?:${inner.split(',').map(translate).join('|')})`;
    // Web frameworks put brackets in names, as in `[id].ts`.
    const literal = `\\[${translate(inner)}\\]`;
    return /^(?:0-9|a-z|A-Z|\w)+$/.test(inner) ? `(?:${literal}|[${inner}])` : literal;
  });
}
