import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { type } from 'node:os';
import { join } from 'node:path';
import type { Checkout } from '../../checkout/checkout.ts';
import { commandShell } from '../../checkout/command.ts';
import type { ToolHost } from '../host.ts';
import { instructionsIn } from './instructions.ts';
import { frontMatterField, readProjectFile } from './project-file.ts';

/** The system prompt's part about this project. */
export async function describeProject(host: ToolHost): Promise<string> {
  return [
    `${describeFolders(host.checkout)}\nShell: ${shellDescription()}`,
    ...host.checkout.folders().map((folder) => instructionsIn(host, folder.path)),
    await describeSkills(host),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describeFolders(checkout: Checkout): string {
  const [first, ...others] = checkout.folders();
  if (!first) return 'No folder is open. Use absolute paths.';
  if (others.length === 0) return `Workspace: ${first.path} (relative paths and commands start here)`;
  return [
    "Workspace folders. Start a relative path with its folder's name. Commands start in the first.",
    ...[first, ...others].map(({ name, path }) => `- ${name}: ${path}`),
  ].join('\n');
}

function shellDescription(): string {
  const system = type().replace('Darwin', 'macOS').replace('Windows_NT', 'Windows');
  return `${commandShell().name} on ${system}`;
}

const projectSkillFolders = ['.agents/skills', '.claude/skills', '.github/skills'];
const listedSkills = 100;

/** Only each skill's description and path: the model reads the rest when it needs it. */
async function describeSkills(host: ToolHost): Promise<string | undefined> {
  const roots = host.policy.trusted() ? host.checkout.folders() : [];
  const sources = [
    ...roots.flatMap(({ path }) =>
      projectSkillFolders.map((folder) => ({ folder: join(path, folder), own: false })),
    ),
    ...host.policy.userSkillFolders().map((folder) => ({ folder, own: true })),
  ];
  const skills = new Map<string, string>();
  for (const { folder, own } of sources) {
    const names = entriesIn(folder).flatMap((entry) => (entry.isFile() ? [] : entry.name));
    for (const name of names.sort()) {
      if (skills.has(name) || skills.size >= listedSkills) continue;
      const place = host.checkout.locate(join(folder, name, 'SKILL.md'));
      const text = !place.secret && (own || place.inside) ? readProjectFile(host.editor, place) : undefined;
      if (!text || (await frontMatterField(text, 'disable-model-invocation')) === 'true') continue;
      const description = (await frontMatterField(text, 'description')) ?? name;
      skills.set(name, `- ${place.name}: ${description.slice(0, 1024).toWellFormed()}`);
    }
  }
  if (skills.size === 0) return undefined;
  return ['Skills. When a task fits one, read its file first and follow it:', ...skills.values()].join('\n');
}

function entriesIn(folder: string): Dirent[] {
  // Most skill folders are missing, at every turn, and an exception costs far more than this look.
  if (!existsSync(folder)) return [];
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

const listedNames = 40;

/** So that the model need not guess a path, or spend a step on a listing. Empty if the project is not trusted. */
export function describeTopFolder({ checkout, policy }: ToolHost): string {
  const [folder, ...others] = policy.trusted() ? checkout.folders() : [];
  if (!folder || others.length > 0) return '';
  const names = entriesIn(folder.path)
    .filter(({ name }) => /^[^.\p{C}][^\p{C}]{0,40}$/u.test(name))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
  const more = names.length > listedNames ? ', and more' : '';
  return names.length > 0 ? `The workspace holds: ${names.slice(0, listedNames).join(', ')}${more}.` : '';
}
