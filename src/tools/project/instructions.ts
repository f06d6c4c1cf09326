import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { contains, locate, type Place } from '../paths.ts';
import type { Workspace } from '../workspace.ts';
import { readProjectFile } from './project-file.ts';

const fileNames = ['AGENTS.md', 'CLAUDE.md'];
const instructionLength = 32_000;

/** A folder's first instruction file, labelled for the model. */
export function instructionsIn(workspace: Workspace, folder: string, except?: string): string | undefined {
  if (!workspace.trusted()) return undefined;
  for (const fileName of fileNames) {
    if (!existsSync(join(folder, fileName))) continue;
    const place = locate(workspace, join(folder, fileName));
    if (place.real === except) return undefined;
    // A cloned repository could link this name to any file of the user's.
    const text = place.inside && !place.secret ? readProjectFile(workspace, place) : undefined;
    if (!text) continue;
    const rest = text.length > instructionLength ? '\n[Cut here. Read the file for the rest.]' : '';
    return `Project instructions from ${place.name}:\n${text.slice(0, instructionLength).toWellFormed()}${rest}`;
  }
  return undefined;
}

/** Gives the instructions of a subfolder once, when a file under it is first read or edited. */
export class NestedInstructions {
  readonly #workspace: Workspace;
  readonly #visited = new Set<string>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Outermost first. Empty if there is nothing new. */
  newFor({ path, real }: Place): string {
    const roots = this.#workspace.folders().map((folder) => folder.path);
    const isNested = (folder: string) =>
      roots.some((root) => contains(root, folder)) && !roots.some((root) => contains(folder, root));
    const found: (string | undefined)[] = [];
    for (
      let folder = dirname(path);
      !this.#visited.has(folder) && isNested(folder);
      folder = dirname(folder)
    ) {
      this.#visited.add(folder);
      // A dependency's instructions are not the project's.
      if (!/[/\\]node_modules([/\\]|$)/.test(folder))
        found.unshift(instructionsIn(this.#workspace, folder, real));
    }
    return found.filter(Boolean).join('\n\n');
  }

  clear(): void {
    this.#visited.clear();
  }
}
