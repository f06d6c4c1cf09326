import { hash } from 'node:crypto';
import type { Blobs } from '../../log/blobs.ts';
import type { ToolHost } from '../host.ts';
import type { NestedInstructions } from '../project/instructions.ts';

/** What the model knows of a file as it is now. */
export type Seen = 'unread' | 'stale' | 'partly' | 'current';

/** From line `first`, up to but not including line `next`. That is Infinity at the end of the file. */
export interface Lines {
  first: number;
  next: number;
}

/** The version of each file that the model last saw, by real path, and how far it has read without a gap. */
export class Reads {
  readonly #files = new Map<string, { version: string; next: number }>();

  note(path: string, text: string, { first, next }: Lines = { first: 1, next: Infinity }): void {
    const version = hash('sha256', text);
    const earlier = this.#files.get(path);
    const reached = earlier?.version === version ? earlier.next : 1;
    this.#files.set(path, { version, next: first <= reached ? Math.max(reached, next) : reached });
  }

  compare(path: string, text: string): Seen {
    const seen = this.#files.get(path);
    if (!seen) return 'unread';
    if (seen.version !== hash('sha256', text)) return 'stale';
    return seen.next === Infinity ? 'current' : 'partly';
  }

  clear(): void {
    this.#files.clear();
  }
}

/** What the file tools of one session share. */
export interface FileSession {
  host: ToolHost;
  blobs: Blobs;
  reads: Reads;
  instructions: NestedInstructions;
}
