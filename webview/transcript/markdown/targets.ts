export type Target = { kind: 'web'; url: string } | { kind: 'file'; path: string; line?: number };

/** `:12`, `:12:5`, `:12-20` or `#L12-L20`. */
const position = /(?::(\d{1,9})(?:[:-]\d+)?|#L(\d{1,9})(?:-L?\d+)?)$/;
/** Without a folder or a line, only these endings tell a file from `object.property`. */
const fileEnding =
  /\.([cm]?[jt]sx?|json|md|s?css|html|vue|svelte|py|rb|rs|go|java|kt|swift|c|h|cpp|hpp|cs|php|sh|sql|toml|ya?ml|xml|txt)$/;

function fileAt(text: string): Extract<Target, { kind: 'file' }> | undefined {
  const match = position.exec(text);
  const path = match ? text.slice(0, match.index) : text;
  // A colon, other than a drive's, is a scheme. Two leading slashes name another machine.
  if (path === '' || /^(#|[\\/]{2})/.test(path) || path.replace(/^[a-z]:[\\/]/i, '').includes(':'))
    return undefined;
  if (!match) return { kind: 'file', path };
  return /[./\\]/.test(path) ? { kind: 'file', path, line: Number(match[1] ?? match[2]) } : undefined;
}

/** Where a Markdown link leads. Any other link, such as `command:` or `javascript:`, stays text. */
export function linkTarget(href: string): Target | undefined {
  if (/^(https?:\/\/|mailto:)/i.test(href)) return { kind: 'web', url: href };
  try {
    return fileAt(decodeURIComponent(href));
  } catch {
    return fileAt(href);
  }
}

/** The file that a code span names, if it looks like a path. */
export function pathTarget(code: string): Target | undefined {
  if (code.length > 300 || !/^[\p{L}\p{N}_@.:#/\\-]+$/u.test(code)) return undefined;
  const file = fileAt(code);
  if (!file) return undefined;
  const isPlaced = file.line !== undefined || /[\\/]/.test(file.path);
  return /[^./\\]\.[a-z]\w{0,9}$/i.test(file.path) && (isPlaced || fileEnding.test(file.path))
    ? file
    : undefined;
}
