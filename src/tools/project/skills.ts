import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { locate } from '../paths.ts';
import type { Workspace } from '../workspace.ts';
import { frontMatterField } from './front-matter.ts';
import { readProjectFile } from './project-file.ts';

const projectSkillFolders = ['.agents/skills', '.claude/skills', '.github/skills'];
const listedSkills = 100;

/** Only each skill's description and path: the model reads the rest when it needs it. */
export function describeSkills(workspace: Workspace): string | undefined {
  const roots = workspace.trusted() ? workspace.folders() : [];
  const sources = [
    ...roots.flatMap(({ path }) =>
      projectSkillFolders.map((folder) => ({ folder: join(path, folder), own: false })),
    ),
    ...workspace.userSkillFolders().map((folder) => ({ folder, own: true })),
  ];
  const skills = new Map<string, string>();
  for (const { folder, own } of sources) {
    for (const name of namesIn(folder)) {
      if (skills.has(name) || skills.size >= listedSkills) continue;
      const place = locate(workspace, join(folder, name, 'SKILL.md'));
      const text = !place.secret && (own || place.inside) ? readProjectFile(workspace, place) : undefined;
      if (!text || frontMatterField(text, 'disable-model-invocation') === 'true') continue;
      const description = frontMatterField(text, 'description') ?? name;
      skills.set(name, `- ${place.name}: ${description.slice(0, 1024).toWellFormed()}`);
    }
  }
  if (skills.size === 0) return undefined;
  return ['Skills. When a task fits one, read its file first and follow it:', ...skills.values()].join('\n');
}

function namesIn(folder: string): string[] {
  // Most are missing, at every turn, and an exception costs far more than this look.
  if (!existsSync(folder)) return [];
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.flatMap((entry) => (entry.isFile() ? [] : [entry.name])).sort();
  } catch {
    return [];
  }
}
