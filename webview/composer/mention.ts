import { atSign } from '../../src/protocol/mentions.ts';

/** The `@reference` or `/command` that is being typed. `from` is where its sign stands. */
export interface Mention {
  sign: '@' | '/';
  query: string;
  from: number;
}

const longest = 300;

export function mentionAt(text: string, caret: number): Mention | undefined {
  const word =
    text
      .slice(Math.max(0, caret - longest), caret)
      .split(/\s/)
      .at(-1) ?? '';
  if (word.length === caret && /^\/[^/]*$/.test(word)) return { sign: '/', query: word.slice(1), from: 0 };
  const at = word.search(atSign);
  return at < 0 ? undefined : { sign: '@', query: word.slice(at + 1), from: caret - word.length + at };
}
