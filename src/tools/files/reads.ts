import { hash } from 'node:crypto';

/** The version of each file that the model last saw, by real path. */
export class Reads {
  readonly #hashes = new Map<string, string>();

  note(path: string, text: string): void {
    this.#hashes.set(path, hash('sha256', text));
  }

  compare(path: string, text: string): 'unread' | 'stale' | 'current' {
    const seen = this.#hashes.get(path);
    if (seen === undefined) return 'unread';
    return seen === hash('sha256', text) ? 'current' : 'stale';
  }

  clear(): void {
    this.#hashes.clear();
  }
}
