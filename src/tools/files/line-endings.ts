export function withEndings(text: string, ending: string): string {
  return text.replace(/\r\n|\r|\n/g, ending);
}

export function toLf(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

/** The ending of the first line. */
export function endingOf(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
}

/** Each line keeps its ending. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

/** The line, from 1, that holds `offset`. */
export function lineAt(lfText: string, offset: number): number {
  let line = 1;
  for (let at = lfText.indexOf('\n'); at >= 0 && at < offset; at = lfText.indexOf('\n', at + 1)) line++;
  return line;
}
