// Which servers there are: those of the setting, then those of the repository's files.
import { hash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { t } from '@vscode/l10n';
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod/mini';
import { causeOf } from '../../protocol/errors.ts';
import type { ToolHost } from '../host.ts';
import { repositoryFiles } from './host.ts';

const inputSchema = z.object({
  id: z.string(),
  description: z.optional(z.string()),
  password: z.optional(z.boolean()),
  default: z.optional(z.string()),
  options: z.optional(z.array(z.union([z.string(), z.object({ label: z.string(), value: z.string() })]))),
});

/** A value that the user is asked for: `${input:id}`. */
export type Input = z.infer<typeof inputSchema>;

export interface Definition {
  name: string;
  /** As it was written, not yet validated. */
  entry: unknown;
  /** Those that the entry uses. */
  inputs: Input[];
  /** What `${workspaceFolder}` and a relative path mean. */
  folder: string;
  /** Set for a repository's server. The user approves `text`, and `approval` stands for exactly that. */
  repository?: { file: string; path: string; text: string; approval: string };
}

const maxFileBytes = 1024 * 1024;

/** Of several with one name, the first counts. `faults` are sentences about files that could not be read. */
export function readDefinitions({ policy, checkout }: ToolHost): {
  definitions: Definition[];
  faults: string[];
} {
  if (!policy.trusted()) return { definitions: [], faults: [] };
  const all = definedIn(policy.mcpServers(), checkout.startFolder);
  const faults: string[] = [];
  for (const folder of checkout.folders()) {
    for (const path of repositoryFiles.map((name) => join(folder.path, name)).filter(existsSync)) {
      const { name: file } = checkout.namePath(path);
      try {
        all.push(
          ...definedIn(withoutOthers(readJson(path)), folder.path).map((one) =>
            fromRepository(one, file, path),
          ),
        );
      } catch (error) {
        faults.push(t('The MCP servers of {0} are not available. {1}', file, causeOf(error)));
      }
    }
  }
  const isFirst = (one: Definition) => all.find(({ name }) => name === one.name) === one;
  return { definitions: all.filter(isFirst), faults };
}

export function isDisabled({ entry }: Definition): boolean {
  const { disabled, enabled } = fieldsOf(entry);
  return disabled === true || enabled === false;
}

function readJson(path: string): unknown {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > maxFileBytes) throw new Error(t('It is not a file of at most 1 MB.'));
  const text = new TextDecoder().decode(readFileSync(path));
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return value;
  throw new Error(t('Line {0} is not valid JSON.', text.slice(0, errors[0].offset).split('\n').length));
}

/** A file may have other sections, which are not servers. */
function withoutOthers(file: unknown): unknown {
  const { servers, mcpServers, inputs } = fieldsOf(file);
  return servers || mcpServers ? { servers, mcpServers, inputs: [inputs ?? []].flat() } : file;
}

/** Takes servers by name, or a whole file that has them under `servers` or `mcpServers`, beside its `inputs`. */
function definedIn(value: unknown, folder: string): Definition[] {
  const fields = Object.entries(fieldsOf(value)).filter(([name]) => name !== '$schema');
  const isList = ([name, entry]: [string, unknown]) => name === 'inputs' && Array.isArray(entry);
  const isWrapper = ([name, entry]: [string, unknown]) =>
    ['servers', 'mcpServers'].includes(name) &&
    Object.values(fieldsOf(entry)).every((server) => typeof server !== 'string');
  const declared = [fields.find(isList)?.[1]]
    .flat()
    .flatMap((one) => z.safeParse(inputSchema, one).data ?? []);
  return fields
    .filter((field) => !isList(field))
    .flatMap((field) => (isWrapper(field) ? Object.entries(fieldsOf(field[1])) : [field]))
    .map(([name, entry]) => {
      const used = JSON.stringify(entry).matchAll(/\$\{input:([^}]*)\}/g);
      const ids = new Set(Array.from(used, ([, id]) => id!));
      const inputs = Array.from(ids, (id) => declared.find((input) => input.id === id) ?? { id });
      return { name, entry, inputs, folder };
    });
}

function fromRepository(definition: Definition, file: string, path: string): Definition {
  const { name, entry, inputs } = definition;
  const shown = { [name]: entry, ...(inputs.length > 0 && name !== 'inputs' && { inputs }) };
  // Characters that are not drawn, or that reorder others, could hide a part of the command.
  const text = JSON.stringify(shown, undefined, 2).replace(/(?![\n ])[\p{C}\p{Z}]/gu, (hidden) =>
    hidden.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
  const approval = `${name} (${file}) ${hash('sha256', `${path}\n${text}`).slice(0, 32)}`;
  return { ...definition, repository: { file, path, text, approval } };
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? { ...value } : {};
}
