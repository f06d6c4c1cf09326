import { Lexer, type MarkedToken, Tokenizer } from 'marked';

/** A link definition would change blocks that are long finished, so it stays text. */
class WithoutDefinitions extends Tokenizer {
  override def(): undefined {}
}

const tokenizer = new WithoutDefinitions();

export function lex(source: string): MarkedToken[] {
  return new Lexer({ gfm: true, breaks: true, tokenizer }).lex(source) as MarkedToken[];
}
