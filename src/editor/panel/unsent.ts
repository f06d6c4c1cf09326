import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { SessionId } from '../../protocol/message.ts';
import { readStored, writeStored } from '../stored-json.ts';

/** The page's drafts, one file a session. They lie beside the logs, since a new session has no log yet. */
export class UnsentFiles {
  readonly #folder: string;

  constructor(sessionsRoot: string) {
    this.#folder = `${sessionsRoot}.unsent`;
  }

  read(sessionId: SessionId): unknown {
    return readStored(join(this.#folder, sessionId));
  }

  write(sessionId: SessionId, unsent: unknown): void {
    writeStored(join(this.#folder, sessionId), unsent);
  }

  async readAll(except: SessionId[]): Promise<Record<SessionId, unknown>> {
    const skipped = new Set(except);
    const names = await readdir(this.#folder).catch(() => []);
    const ids = names.filter((name) => !skipped.has(name) && !name.endsWith('.tmp'));
    return Object.fromEntries(ids.map((id) => [id, this.read(id)]));
  }
}
