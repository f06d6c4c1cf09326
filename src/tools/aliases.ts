// Models learn their tools from other agents, and keep those names. All that Tiller takes for its own are here.
// Letter case, `_` and `-` never matter, so the tables are written without them.
import type { ToolCall } from '../protocol/events.ts';

export type Fields = Record<string, unknown>;

const toolNames = {
  read_file: 'read view cat open openfile viewfile readtextfile',
  list_files: 'list ls glob listdir listdirectory find findfiles filesearch',
  search: 'grep rg ripgrep grepsearch grepfiles searchfiles searchcode searchfilecontent',
  edit_file: 'edit replace strreplace searchreplace replaceinfile replacestringinfile',
  write_file: 'write create createfile writetofile writetextfile',
  move_file: 'move mv rename renamefile',
  delete_file: 'delete rm remove removefile',
  run_command:
    'run bash sh shell terminal exec execute execcommand executecommand executebash shellcommand ' +
    'runshellcommand runterminalcmd runterminalcommand runinterminal',
  fetch_page: 'fetch webfetch fetchurl',
  ask_user_question: 'ask askuser question askquestion askfollowupquestion',
  set_todos: 'todo todos todowrite writetodos updatetodos updateplan',
};

/** Where a tool has two keys that list a name, the earlier one takes it. */
const keyNames = {
  path: 'file filepath filename targetfile absolutepath relativepath dir directory dirpath folder targetdirectory',
  from: 'path filepath source sourcepath src oldpath frompath',
  to: 'destination destinationpath dest dst target targetpath newpath topath',
  offset: 'startline fromline linestart line startindex',
  limit: 'linecount numlines maxlines',
  oldText: 'old oldstring oldstr oldcontent search find',
  newText: 'new newstring newstr newcontent replace replacement',
  replaceAll: 'all allowmultiple',
  content: 'contents text filetext filecontent',
  glob: 'include includepattern filepattern globpattern',
  pattern: 'query regex searchpattern glob globpattern filepattern',
  ignoreCase: 'i caseinsensitive',
  literal: 'fixedstrings',
  context: 'c contextlines',
  command: 'cmd commandline script',
  cwd: 'workdir workingdir workingdirectory dir directory dirpath path',
  background: 'runinbackground isbackground',
  timeoutSeconds: 'timeoutsec timeoutsecs timeouts',
  id: 'job jobid',
  stop: 'kill',
  url: 'uri link',
  question: 'text prompt',
  options: 'choices',
  multiSelect: 'multiple allowmultiple',
  todos: 'plan items tasks todolist',
  text: 'content step title task',
};

const valueNames = {
  pending: 'todo notstarted',
  active: 'inprogress doing',
  done: 'completed complete finished',
};

/** Other agents show these to their user. They change nothing about what a call does. */
const remarks =
  'description explanation justification instruction reason prompt header activeform id priority'.split(' ');

const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');

/** The one of `accepted` that `given` stands for. */
function ownName(given: string, accepted: string[], others: Record<string, string>): string | undefined {
  if (accepted.includes(given)) return given;
  const name = plain(given);
  return (
    accepted.find((own) => plain(own) === name) ??
    Object.keys(others).find((own) => accepted.includes(own) && others[own]?.split(' ').includes(name))
  );
}

export function ownToolName({ name, args }: ToolCall, accepted: string[]): string | undefined {
  // One tool of Anthropic's views, creates and edits, as its `command` says.
  const given = /^str_replace_(based_)?edit/.test(name) ? String(args.command) : name;
  return ownName(given.replace(/^(functions|default_api)[.:]/, ''), accepted, toolNames);
}

export function ownValue(given: string, accepted: string[]): string {
  return ownName(given, accepted, valueNames) ?? given;
}

/** Keys that it does not know stay as they are. Throws if two keys say different things. */
export function withOwnKeys(given: Fields, accepted: string[]): Fields {
  const own = new Map<string, { key: string; value: unknown }>();
  const put = (name: string, key: string, value: unknown) => {
    const earlier = own.get(name);
    if (earlier && JSON.stringify(earlier.value) !== JSON.stringify(value))
      throw new Error(`${earlier.key} and ${key} disagree. Give only ${name}`);
    own.set(name, { key, value });
  };
  const others = Object.entries(given).filter(([key, value]) => {
    const name = ownName(key, accepted, keyNames);
    if (name) put(name, key, value);
    return !name;
  });
  for (const [key, value] of others) {
    const meant = accepted.map((name) => translate(name, plain(key), value, own.get('offset')?.value));
    const fields = meant.find(Boolean) ?? (remarks.includes(plain(key)) ? {} : { [key]: value });
    for (const [name, field] of Object.entries(fields)) put(name, key, field);
  }
  return Object.fromEntries([...own].map(([name, { value }]) => [name, value]));
}

/** What `key` means for a tool that has the key `own`, where that takes more than a new name. */
function translate(own: string, key: string, value: unknown, offset: unknown): Fields | undefined {
  const word = (typeof value === 'string' ? value : JSON.stringify(value)).toLowerCase();
  const flag = word === 'true' || word === 'false' ? word === 'true' : undefined;
  switch (`${own} ${key}`) {
    case 'limit endline':
    case 'limit toline':
    case 'limit lineend':
      return linesUpTo(Number(offset ?? 1), Number(word));
    case 'limit viewrange':
      if (!Array.isArray(value) || value.length !== 2) return undefined;
      return { offset: value[0], ...linesUpTo(Number(value[0]), Number(value[1])) };
    case 'timeoutSeconds timeoutms':
      return { timeoutSeconds: secondsOf(`${word}ms`) };
    case 'timeoutSeconds timeout':
      return { timeoutSeconds: secondsOf(word) };
    case 'ignoreCase casesensitive':
      return flag === undefined ? undefined : { ignoreCase: !flag };
    case 'literal isregexp':
      return flag === undefined ? undefined : { literal: !flag };
    // These ask for what the tool does anyway.
    case 'path command':
      return ['view', 'create', 'str_replace'].includes(word) ? {} : undefined;
    case 'context outputmode':
      return word === 'content' ? {} : undefined;
    case 'context n':
    case 'pattern recursive':
      return flag ? {} : undefined;
    case 'replaceAll expectedreplacements':
      return word === '1' ? {} : undefined;
    default:
      return undefined;
  }
}

/** A last line of -1 is the file's. */
function linesUpTo(first: number, last: number): Fields {
  if (last === -1) return {};
  const limit = last - Math.max(first, 1) + 1;
  if (!(limit >= 1)) throw new Error('the last line must be a number, and not before the first');
  return { limit };
}

const unitSeconds: Record<string, number> = { ms: 0.001, s: 1, sec: 1, seconds: 1, m: 60, min: 60, h: 3600 };

/** Some agents count in seconds and some in milliseconds. No one waits under a second, or for hours. */
function secondsOf(time: string): number {
  const [, digits, unit] = /^([\d.]+) ?(ms|s|sec|seconds|m|min|h)?$/.exec(time) ?? [];
  const amount = Number(digits);
  const likely = amount < 1000 ? 's' : amount >= 10_000 ? 'ms' : '';
  const seconds = amount * (unitSeconds[unit ?? likely] ?? NaN);
  if (Number.isNaN(seconds))
    throw new Error(`the unit of the timeout ${time} is not clear. Give timeoutSeconds`);
  return seconds;
}

/** The text that another agent's tool would take `value` for, as the argument `key` of a call with `args`. */
export function ownText(key: string, value: unknown, args: Fields): string | undefined {
  if (key === 'content') {
    const isJsonFile = /\.(json[c5]?|ipynb|webmanifest)$|(^|[/\\])\.(babel|eslint|prettier|swc)rc$/i;
    if (typeof value !== 'object' || !isJsonFile.test(String(args.path))) return undefined;
    // A list of strings may as well be the file's lines, and a long number has lost digits already.
    if (Array.isArray(value) && value.length > 0 && value.every((line) => typeof line === 'string'))
      return undefined;
    const text = JSON.stringify(value, undefined, 2);
    return /\s-?(\d{16,}|[\d.]+e\+\d+),?$/m.test(text) ? undefined : `${text}\n`;
  }
  if (key === 'command' && Array.isArray(value)) {
    const [shell, option, script] = value as unknown[];
    const isScript = value.length === 3 && /^(ba)?sh -l?c$/.test(`${String(shell)} ${String(option)}`);
    return isScript && typeof script === 'string' ? script : undefined;
  }
  if (key === 'options' && typeof value === 'object') {
    const { label, description } = value as Fields;
    if (typeof label !== 'string') return undefined;
    return typeof description === 'string' && description ? `${label}: ${description}` : label;
  }
  // 1.0 arrives as 1, which must not be written into a file.
  const isExact = Number.isSafeInteger(value) && key !== 'oldText' && key !== 'newText';
  return isExact || typeof value === 'boolean' ? String(value) : undefined;
}
