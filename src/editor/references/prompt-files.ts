import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { slashCommandOf } from '../../protocol/message.ts';
import type { ResolvedReference } from '../../sessions/host.ts';
import { locate, type Place } from '../../tools/paths.ts';
import { frontMatterField, splitFrontMatter } from '../../tools/project/front-matter.ts';
import { readProjectFile } from '../../tools/project/project-file.ts';
import type { Workspace } from '../../tools/workspace.ts';

/** Of two files with one name, the earlier kind wins. */
const kinds = [
  { folder: '.tiller/prompts', ending: '.md' },
  { folder: '.github/prompts', ending: '.prompt.md' },
  { folder: '.claude/commands', ending: '.md' },
];

export async function listPromptFiles(
  workspace: Workspace,
): Promise<{ name: string; description: string }[]> {
  return [...(await promptFiles(workspace))].flatMap(([name, place]) => {
    const text = readProjectFile(workspace, place);
    if (text === undefined) return [];
    const description =
      frontMatterField(text, 'description') ?? splitFrontMatter(text).body.split('\n', 1)[0] ?? '';
    return [{ name, description: description.replace(/^#+ /, '').slice(0, 200) }];
  });
}

/** The prompt file that the message's first word names, if there is one. */
export async function promptFileOf(
  workspace: Workspace,
  message: string,
): Promise<ResolvedReference | undefined> {
  const name = /^\/([^\s/]+)(\s|$)/.exec(message)?.[1]?.normalize();
  const place = name && (await promptFiles(workspace)).get(name);
  const text = place && readProjectFile(workspace, place);
  if (!place || !text) return undefined;
  // Arguments are not filled in, since the row's text can still be edited.
  const heading = `Follow this prompt, which /${name} names. The rest of the message is its input ($ARGUMENTS).`;
  return { name: place.name, mimeType: 'text/plain', data: `${heading}\n\n${splitFrontMatter(text).body}` };
}

async function promptFiles(workspace: Workspace): Promise<Map<string, Place>> {
  const found = new Map<string, Place>();
  for (const root of workspace.trusted() ? workspace.folders() : []) {
    for (const { folder, ending } of kinds) {
      const files = await readdir(join(root.path, folder)).catch(() => []);
      for (const file of files.filter((each) => each.toLowerCase().endsWith(ending)).sort()) {
        const name = file.slice(0, -ending.length).replace(/\s+/g, '-').normalize();
        if (!name || found.has(name) || slashCommandOf({ text: `/${name}` })) continue;
        const place = locate(workspace, join(root.path, folder, file));
        // A link in a cloned repository must not attach a private file.
        if (place.inside && !place.secret) found.set(name, place);
      }
    }
  }
  return found;
}
