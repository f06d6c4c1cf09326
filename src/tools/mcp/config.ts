import { readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import type { Folder } from '../../checkout/checkout.ts';
import { editorVariables, type Environment } from '../../checkout/environment.ts';
import type { Definition } from './definitions.ts';

const stdioSchema = z.object({
  type: z.optional(z.literal('stdio')),
  command: z.string().check(z.minLength(1)),
  args: z.optional(z.array(z.string())),
  cwd: z.optional(z.string()),
  env: z.optional(z.record(z.string(), z.nullable(z.union([z.string(), z.number(), z.boolean()])))),
  envFile: z.optional(z.string()),
});

const oauthSchema = z.object({
  clientId: z.optional(z.string()),
  clientSecret: z.optional(z.string()),
  callbackPort: z.optional(z.int().check(z.minimum(1), z.maximum(65_535))),
});

// `fetch` would refuse the same values, but it quotes them in its error, and they may be keys.
const httpSchema = z.object({
  type: z.optional(z.string().check(z.regex(/^(sse|(streamable[-_]?)?http)$/i))),
  url: z.string().check(
    z.regex(/^https?:\/\/[^/@]+(?:\/|$)/i),
    z.refine((url) => URL.canParse(url)),
  ),
  headers: z.optional(z.record(z.string(), z.string().check(z.trim(), z.regex(/^[\t -~]*$/)))),
  oauth: z.optional(oauthSchema),
});

export interface StdioConfig {
  type: 'stdio';
  command: string;
  args: string[];
  cwd: string;
  env: Environment;
}

export interface HttpConfig {
  type: 'http' | 'sse';
  /** The entry names no type, so `type` is a guess from the address, and the other is tried too. */
  isGuess: boolean;
  url: string;
  headers: Record<string, string>;
  /** For an authorisation server at which the user has registered Tiller themselves. */
  oauth: z.infer<typeof oauthSchema>;
}

export type ServerConfig = StdioConfig | HttpConfig;

export interface NamedServer {
  name: string;
  config: ServerConfig;
}

interface Variables {
  folder: string;
  folders: readonly Folder[];
  inputs: Map<string, string>;
}

/** Fills in a server's variables and validates it. Throws a sentence for the user if it is not valid. */
export async function readConfig(
  { entry, folder, repository }: Definition,
  given: Omit<Variables, 'folder'>,
): Promise<ServerConfig> {
  const filled: unknown = JSON.parse(JSON.stringify(entry), (_key, value: unknown) =>
    typeof value === 'string'
      ? value.replace(/\$\{([^}]*)\}/g, (_all, name: string) => variable(name, { ...given, folder }))
      : value,
  );
  // Windsurf and Gemini CLI have names of their own for the address.
  const { url, serverUrl, httpUrl } = (filled ?? {}) as Record<string, unknown>;
  const address = url ?? serverUrl ?? httpUrl;
  if (address !== undefined) return httpConfig({ ...(filled as object), url: address });

  const { command, args = [], cwd, env = {}, envFile } = validate(stdioSchema, filled);
  // In the workspace, `npx` or `python -m` would run the repository's package in place of the user's server.
  const start = cwd === undefined && !repository ? homedir() : resolve(folder, cwd ?? '.');
  if (!(await stat(start).catch(() => undefined))?.isDirectory())
    throw new Error(t('Its "cwd", {0}, is not a folder.', start));
  const fromFile = envFile
    ? parseEnv(new TextDecoder().decode(await readFile(resolve(folder, envFile))))
    : {};
  const own = Object.entries(env).map(([name, value]) => [name, value?.toString()] as const);
  return { type: 'stdio', command, args, cwd: start, env: { ...fromFile, ...Object.fromEntries(own) } };
}

function httpConfig(entry: unknown): HttpConfig {
  const { type, url, headers = {}, oauth = {} } = validate(httpSchema, entry);
  const isSse = type ? type.toLowerCase() === 'sse' : /\/sse\/?$/.test(new URL(url).pathname);
  return { type: isSse ? 'sse' : 'http', isGuess: !type, url, headers, oauth };
}

function validate<T>(schema: z.ZodMiniType<T>, entry: unknown): T {
  const parsed = z.safeParse(schema, entry);
  if (parsed.success) return parsed.data;
  throw new Error(
    t('Its setting has a missing or invalid "{0}".', parsed.error.issues[0]?.path.join('.') || 'command'),
  );
}

/** VS Code's variables, and the shell's `${NAME}` and `${NAME:-default}`, which other clients take. */
function variable(name: string, { folder, folders, inputs }: Variables): string {
  const editors = new Map([
    ...editorVariables(folder, folders),
    ...Array.from(inputs, ([id, value]) => [`input:${id}`, value] as const),
  ]);
  const known = editors.get(name);
  if (known !== undefined) return known;
  const [, prefix, variableName, fallback] = /^(env:)?([^:]+)(?::-(.*))?$/s.exec(name) ?? [];
  if (!variableName)
    throw new Error(t('Its setting uses {0}, a variable that Tiller does not have.', `\${${name}}`));
  const value = process.env[variableName];
  if (fallback !== undefined) return value || fallback;
  if (value !== undefined || prefix) return value ?? '';
  throw new Error(t('Its setting uses {0}, which is not set in the editor’s environment.', `\${${name}}`));
}
