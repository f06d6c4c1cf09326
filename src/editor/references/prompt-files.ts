import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Place } from '../../checkout/checkout.ts';
import { slashCommandOf } from '../../protocol/message.ts';
import type { ResolvedReference } from '../../sessions/host.ts';
import type { ToolHost } from '../../tools/host.ts';
import { frontMatterField, readProjectFile, splitFrontMatter } from '../../tools/project/project-file.ts';

/** Of two files with one name, the earlier kind wins. */
const kinds = [
  { folder: '.tiller/prompts', ending: '.md' },
  { folder: '.github/prompts', ending: '.prompt.md' },
  { folder: '.claude/commands', ending: '.md' },
];

export async function listPromptFiles(host: ToolHost): Promise<{ name: string; description: string }[]> {
  const listed = [];
  for (const [name, place] of await promptFiles(host)) {
    const text = readProjectFile(host.editor, place);
    if (text === undefined) continue;
    const description =
      (await frontMatterField(text, 'description')) ?? splitFrontMatter(text).body.split('\n', 1)[0] ?? '';
    listed.push({ name, description: description.replace(/^#+ /, '').slice(0, 200) });
  }
  return listed;
}

/** The prompt file that `/name` stands for, if there is one. */
export async function readPromptFile(host: ToolHost, name: string): Promise<ResolvedReference | undefined> {
  const place = (await promptFiles(host)).get(name.slice(1));
  const text = place && readProjectFile(host.editor, place);
  if (!place || !text) return undefined;
  // Arguments are not filled in, since the row's text can still be edited.
  const heading = `Follow this prompt, which ${name} names (${place.name}). The rest of the message is its input ($ARGUMENTS).`;
  return { name, mimeType: 'text/plain', data: `${heading}\n\n${splitFrontMatter(text).body}` };
}

async function promptFiles(host: ToolHost): Promise<Map<string, Place>> {
  const found = new Map<string, Place>();
  for (const root of host.policy.trusted() ? host.checkout.folders() : []) {
    for (const { folder, ending } of kinds) {
      const files = await readdir(join(root.path, folder)).catch(() => []);
      for (const file of files.filter((each) => each.toLowerCase().endsWith(ending)).sort()) {
        const name = file.slice(0, -ending.length).replace(/\s+/g, '-').normalize();
        if (!name || found.has(name) || slashCommandOf({ text: `/${name}` })) continue;
        const place = host.checkout.locate(join(root.path, folder, file));
        // A link in a cloned repository must not attach a private file.
        if (place.inside && !place.secret) found.set(name, place);
      }
    }
  }
  return found;
}
