import type { Argument, Part } from './parse.ts';

/**
 * The programs that need no approval, with the only flags that they may have. None of these flags writes,
 * runs something, follows links into a folder, or names a file.
 */
const flagsOf = new Map([
  ['pwd', /^-[LP]$/],
  ['true', /^$/],
  ['echo', /^/],
  ['ls', /^-[1AFSadhlprt]+$/],
  ['cat', /^-[nbs]+$/],
  ['head', /^-[nc]?\d*$/],
  ['tail', /^-[nc]?\+?\d*$/],
  ['wc', /^-[clmw]+$/],
  ['sort', /^-[fhnru]+$/],
  ['grep', /^-(?=.)[EFHchilnoqsvwx]*(?:[ABCm]\d*)?$/],
]);

export function isBuiltIn(program: string): boolean {
  return program === 'cd' || flagsOf.has(program);
}

/** The arguments that a built-in program may open. Undefined if it is not built in, or not used like this. */
export function builtInPaths({ program, args }: Part): Argument[] | undefined {
  const flags = flagsOf.get(program);
  const isFlag = ({ value }: Argument) => value.startsWith('-');
  if (!flags || args.some((arg) => isFlag(arg) && (arg.glob || !flags.test(arg.value)))) return undefined;
  if (program === 'echo') return args.filter(({ glob }) => glob);
  const operands = args.filter((arg) => !isFlag(arg));
  // The first is the pattern, or else a flag's number.
  const paths = program === 'grep' && !operands[0]?.glob ? operands.slice(1) : operands;
  // On macOS, what looks like a flag is a file once an operand has come.
  return [...paths, ...args.slice(args.findIndex((arg) => !isFlag(arg)) + 1).filter(isFlag)];
}
