import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { contains, type Place } from '../../checkout/checkout.ts';
import type { ToolHost } from '../host.ts';
import { readProjectFile } from './project-file.ts';

const fileNames = ['AGENTS.md', 'CLAUDE.md'];
const instructionLength = 32_000;

/** A folder's first instruction file, labelled for the model. */
export function instructionsIn(host: ToolHost, folder: string, except?: string): string | undefined {
  if (!host.policy.trusted()) return undefined;
  for (const fileName of fileNames) {
    if (!existsSync(join(folder, fileName))) continue;
    const place = host.checkout.locate(join(folder, fileName));
    if (place.real === except) return undefined;
    // A cloned repository could link this name to any file of the user's.
    const text = place.inside && !place.secret ? readProjectFile(host.editor, place) : undefined;
    if (!text) continue;
    const rest = text.length > instructionLength ? '\n[Cut here. Read the file for the rest.]' : '';
    return `Project instructions from ${place.name}:\n${text.slice(0, instructionLength).toWellFormed()}${rest}`;
  }
  return undefined;
}

/** Gives the instructions of a subfolder once, when a file under it is first read or edited. */
export class NestedInstructions {
  readonly #host: ToolHost;
  readonly #visited = new Set<string>();

  constructor(host: ToolHost) {
    this.#host = host;
  }

  /** Outermost first. Empty if there is nothing new. */
  newFor({ path, real }: Place): string {
    const roots = this.#host.checkout.folders().map((folder) => folder.path);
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
      if (!/[/\\]node_modules([/\\]|$)/.test(folder)) found.unshift(instructionsIn(this.#host, folder, real));
    }
    return found.filter(Boolean).join('\n\n');
  }

  clear(): void {
    this.#visited.clear();
  }
}
