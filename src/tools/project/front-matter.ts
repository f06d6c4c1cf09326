/** One text field of a Markdown file's YAML front matter, on one line. `text` has LF endings. */
export function frontMatterField(text: string, field: string): string | undefined {
  const lines = /^---[ \t]*\n(.*?)\n---/s.exec(text)?.[1]?.split('\n') ?? [];
  const start = lines.findIndex((line) => line.startsWith(`${field}:`));
  if (start < 0) return undefined;
  const end = lines.findIndex((line, index) => index > start && /^\S/.test(line));
  return lines
    .slice(start, end < 0 ? undefined : end)
    .join(' ')
    .slice(field.length + 1)
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^[>|][+-]? /, '')
    .replace(/^(["'])(.*)\1$/, '$2');
}
