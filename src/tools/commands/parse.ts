import { parse, type Command, type PipelineNode, type Redirection, type Statement, type Word } from 'unbash';

export interface Argument {
  /** With its quotes removed. */
  value: string;
  /** Has a `*` or `?` that the shell will expand. */
  glob: boolean;
}

/** One program with its arguments. */
export interface Part {
  program: string;
  args: Argument[];
  /** Runs only after the part before it has succeeded, and so after any `cd` there. */
  chained: boolean;
  /** The parts that its output goes through. */
  pipedTo?: Part[];
}

const maxLength = 10_000;
// oxlint-disable-next-line no-control-regex -- shells differ over these, and a reader can't see them
const control = /[\x00-\x08\x0b-\x1f\x7f]/;

// The parser gives these as plain text, but bash expands `~`, and may read the rest otherwise too.
const oddOutsideQuotes = /(^|[=:])~|[$`{[*?\\]/;
const oddInQuotes = /\$[[({]|`|\\\n/;

class NotPlain extends Error {}

/**
 * The parts of a bash command that is just plain words joined by `&&`, `||`, `;` and `|`. Undefined for anything
 * else, since what that does can't be told from its text.
 */
export function plainParts(command: string): Part[] | undefined {
  if (command.length > maxLength || control.test(command)) return undefined;
  // Errors can also sit on nested scripts, but those are in substitutions, which are never plain.
  const script = parse(command);
  try {
    const parts = script.commands.flatMap(statementParts);
    return script.errors?.length || parts.length === 0 ? undefined : parts;
  } catch (error) {
    if (error instanceof NotPlain) return undefined;
    throw error;
  }
}

function statementParts({ command, background }: Statement): Part[] {
  if (background) throw new NotPlain();
  if (command.type !== 'AndOr') return pipelineParts(command, false);
  const onlyAnd = !command.operators.includes('||');
  return command.commands.flatMap((node, index) => pipelineParts(node, onlyAnd && index > 0));
}

function pipelineParts(node: PipelineNode, chained: boolean): Part[] {
  if (node.type === 'Command') return [commandPart(node, chained)];
  if (node.type !== 'Pipeline' || node.prefixes.length > 0) throw new NotPlain();
  const parts = node.commands.flatMap((command, index) => pipelineParts(command, chained || index > 0));
  // It would move only its own subshell.
  if (parts.some(({ program }) => program === 'cd')) throw new NotPlain();
  return parts.map((part, index) =>
    index < parts.length - 1 ? { ...part, pipedTo: parts.slice(index + 1) } : part,
  );
}

function commandPart({ name, prefix, args, redirects }: Command, chained: boolean): Part {
  if (!name || prefix.length > 0 || !redirects.every(touchesNoFile)) throw new NotPlain();
  const program = argument(name);
  if (program.glob) throw new NotPlain();
  return {
    program: program.value,
    args: args.map((word) => {
      if (word.type !== 'Word') throw new NotPlain();
      return argument(word);
    }),
    chained,
  };
}

/** `2>&1` and `>/dev/null`. */
function touchesNoFile(redirect: Redirection): boolean {
  if (redirect.type !== 'Redirect' || redirect.descriptor?.type === 'FileDescriptorVariable') return false;
  const target = redirect.target?.text;
  if (redirect.operator === '>&') return target === '1' || target === '2';
  return (redirect.operator === '>' || redirect.operator === '&>') && target === '/dev/null';
}

function argument(word: Word): Argument {
  const parts = word.parts ?? [{ type: 'Literal', text: word.text }];
  let glob = false;
  for (const part of parts) {
    if (part.type === 'Glob' && part.kind !== 'bracket') glob = true;
    else if (part.type === 'DoubleQuoted') {
      if (part.parts.some(({ type }) => type !== 'Literal') || oddInQuotes.test(unescaped(part.text)))
        throw new NotPlain();
    } else if (part.type === 'Literal') {
      if (oddOutsideQuotes.test(unescaped(part.text))) throw new NotPlain();
    } else if (part.type !== 'SingleQuoted') throw new NotPlain();
  }
  return { value: word.value, glob };
}

/** Masks each escaped character. A backslash that ends a line stays. */
function unescaped(text: string): string {
  return text.replace(/\\./g, '_');
}
