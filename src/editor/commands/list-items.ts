import { Lexer, type Tokens } from 'marked';

/** The items of the Markdown lists in `text`, each with what is nested in it. Ticked tasks are left out. */
export function listItems(text: string): string[] {
  // A selection from inside a nested list would otherwise read as an indented code block.
  const indent = /^([ \t]*)\S/m.exec(text)?.[1] ?? '';
  const lines = text
    .split(/\r?\n/)
    .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
  return Lexer.lex(lines.join('\n'))
    .flatMap((token) => (token.type === 'list' ? (token as Tokens.List).items : []))
    .filter((item) => !item.checked)
    .map((item) => item.text.trim())
    .filter((item) => item !== '');
}
