import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** An undefined value removes the variable. */
export type Environment = Record<string, string | undefined>;

/** These describe the extension host. With ELECTRON_RUN_AS_NODE, for one, no Electron app would start. */
const editorVariable = /^(ELECTRON_|VSCODE_|CODE_SERVER_|NODE_CHANNEL_)/i;
const secretVariable = /key|token|secret|passw|credential/i;

const isPath = (name: string) => (process.platform === 'win32' ? name.toUpperCase() : name) === 'PATH';

/** The editor's environment and `added`, such that a program's name never means a file of the repository. */
export function childEnvironment(added: Environment = {}): Environment {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !editorVariable.test(name) && !isPath(name),
  );
  const addedPath = Object.entries(added).find(([name]) => isPath(name))?.[1];
  return {
    ...Object.fromEntries(inherited),
    // Otherwise cmd.exe looks in the current folder first, as when npm's launchers start `node`.
    ...(process.platform === 'win32' && { NoDefaultCurrentDirectoryInExePath: '1' }),
    ...added,
    PATH: addedPath ?? searchPath().join(delimiter),
  };
}

/** Without the entries that depend on the current folder, such as the empty one that a stray colon makes. */
export function searchPath(path = process.env.PATH ?? ''): string[] {
  return path
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => isAbsolute(folder) || folder.startsWith('~/'));
}

/** Given a bare name, Windows would try the current folder before the PATH. */
export function windowsProgram(name: string, { PATH, PATHEXT = '.COM;.EXE;.BAT;.CMD' }: Environment): string {
  if (/[/\\]/.test(name)) return name;
  const files = [...(name.includes('.') ? [''] : []), ...PATHEXT.split(';').filter(Boolean)].map(
    (ending) => name + ending,
  );
  const found = searchPath(PATH)
    .flatMap((folder) => files.map((file) => join(folder, file)))
    .find(existsSync);
  // A path that leads nowhere fails as a missing program does.
  return found ?? join(import.meta.dirname, 'not-on-path', name);
}

/** For what a child says of its failure, which may repeat a key that it was given. */
export function withoutSecrets(text: string, added: Environment = {}): string {
  return Object.entries({ ...process.env, ...added }).reduce(
    (rest, [name, value = '']) =>
      secretVariable.test(name) && value.length >= 8 ? rest.replaceAll(value, '…') : rest,
    text,
  );
}
