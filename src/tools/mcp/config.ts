import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import type { Checkout } from '../../checkout/checkout.ts';
import type { ProcessOptions } from '../../checkout/process.ts';

const stdioSchema = z.object({
  type: z.optional(z.literal('stdio')),
  command: z.string().check(z.minLength(1)),
  args: z.optional(z.array(z.string())),
  cwd: z.optional(z.string()),
  env: z.optional(z.record(z.string(), z.nullable(z.union([z.string(), z.number()])))),
  envFile: z.optional(z.string()),
});

// `fetch` would refuse the same values, but it quotes them in its error, and they may be keys.
const httpSchema = z.object({
  type: z.optional(z.enum(['http', 'sse'])),
  url: z.string().check(
    z.regex(/^https?:\/\/[^/@]+(?:\/|$)/i),
    z.refine((url) => URL.canParse(url)),
  ),
  headers: z.optional(z.record(z.string(), z.string().check(z.trim(), z.regex(/^[\t -~]*$/)))),
});

export type ServerConfig =
  | ({ type: 'stdio'; command: string; args: string[] } & ProcessOptions)
  | { type: 'http' | 'sse'; url: URL; headers?: Record<string, string> };

/** Reads one entry of `tiller.mcpServers`. Throws a sentence for the user if it is not valid. */
export async function readConfig(entry: unknown, checkout: Checkout): Promise<ServerConfig> {
  const folder = checkout.startFolder;
  const filled: unknown = JSON.parse(JSON.stringify(entry), (_key, value: unknown) =>
    typeof value === 'string'
      ? value.replace(/\$\{([^}]*)\}/g, (_all, name: string) => variable(name, folder))
      : value,
  );
  if (typeof filled === 'object' && filled && 'url' in filled) {
    const { type = 'http', url, headers } = validate(httpSchema, filled);
    return { type, url: new URL(url), headers };
  }
  const { command, args = [], cwd, env = {}, envFile } = validate(stdioSchema, filled);
  const fromFile = envFile
    ? parseEnv(new TextDecoder().decode(await readFile(resolve(folder, envFile))))
    : {};
  const given = Object.entries(env).map(([name, value]) => [name, value?.toString()] as const);
  return {
    type: 'stdio',
    command,
    args,
    // In the workspace, `npx` or `python -m` would run the repository's package in place of the server.
    cwd: cwd === undefined ? homedir() : resolve(folder, cwd),
    env: { ...fromFile, ...Object.fromEntries(given) },
  };
}

function validate<T>(schema: z.ZodMiniType<T>, entry: unknown): T {
  const parsed = z.safeParse(schema, entry);
  if (parsed.success) return parsed.data;
  throw new Error(
    t('Its setting has a missing or invalid "{0}".', parsed.error.issues[0]?.path.join('.') || 'command'),
  );
}

function variable(name: string, folder: string): string {
  if (name.startsWith('env:')) return process.env[name.slice(4)] ?? '';
  if (name === 'workspaceFolder') return folder;
  if (name === 'workspaceFolderBasename') return basename(folder);
  if (name === 'userHome') return homedir();
  if (name === 'pathSeparator' || name === '/') return sep;
  throw new Error(t('Its setting uses {0}, a variable that Tiller does not have.', `\${${name}}`));
}
