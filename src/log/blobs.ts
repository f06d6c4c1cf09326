import { hash, randomBytes, randomUUID } from 'node:crypto';
import {
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { BlobId } from '../protocol/message.ts';
import { storageFailure } from './writer.ts';

const outputName = /^output-[0-9a-f]{8}\.txt$/;
const keptOutputBytes = 200e6;

/** Attachments and file versions, stored beside a session's log under their hash, and its long outputs. */
export class Blobs {
  readonly #folder: string;

  constructor(sessionFolder: string) {
    this.#folder = join(sessionFolder, 'blobs');
  }

  /** The bytes are on disk when this returns, so a record may name them. */
  put(data: Uint8Array | string): BlobId {
    const id = hash('sha256', data);
    if (this.has(id)) return id;
    const unfinished = join(this.#folder, `${randomUUID()}.tmp`);
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(unfinished, data, { mode: 0o600, flush: true });
      renameSync(unfinished, this.path(id));
    } catch (error) {
      if (existsSync(unfinished)) rmSync(unfinished);
      throw storageFailure(error);
    }
    return id;
  }

  /** A file that grows as its output comes, with a name that a model can copy. It is not flushed. */
  createOutput(): { id: BlobId; path: string; append(text: string): void } {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    this.#dropOldOutputs();
    const id = `output-${randomBytes(4).toString('hex')}.txt`;
    const path = this.path(id);
    // The byte order mark has it read as UTF-8 whatever the workspace's encoding.
    writeFileSync(path, '\uFEFF', { mode: 0o600, flag: 'wx' });
    const append = (text: string) => {
      // Opened so that a file which was dropped is not made anew.
      const file = openSync(path, constants.O_WRONLY | constants.O_APPEND);
      try {
        appendFileSync(file, text);
      } finally {
        closeSync(file);
      }
    };
    return { id, path, append };
  }

  /** The path of the output that `given` names. Only its last part counts: a fork's history names its source's. */
  findOutput(given: string): string | undefined {
    const id = basename(given);
    return outputName.test(id) && this.has(id) ? this.path(id) : undefined;
  }

  has(id: BlobId): boolean {
    return existsSync(this.path(id));
  }

  get(id: BlobId): Buffer {
    return readFileSync(this.path(id));
  }

  /** Gives another session these blobs, or all of them. They never change, so the two can share the files. */
  shareWith(other: Blobs, ids = this.#all()): void {
    try {
      for (const id of ids) {
        if (!this.has(id) || other.has(id)) continue;
        mkdirSync(other.#folder, { recursive: true, mode: 0o700 });
        linkSync(this.path(id), other.path(id));
      }
    } catch (error) {
      throw storageFailure(error);
    }
  }

  #dropOldOutputs(): void {
    const newestFirst = this.#all()
      .filter((id) => outputName.test(id))
      .map((id) => ({ id, stats: statSync(this.path(id)) }))
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    let total = 0;
    for (const { id, stats } of newestFirst) {
      total += stats.size;
      if (total > keptOutputBytes) rmSync(this.path(id));
    }
  }

  #all(): BlobId[] {
    return existsSync(this.#folder) ? readdirSync(this.#folder).filter(isBlobId) : [];
  }

  path(id: BlobId): string {
    if (!isBlobId(id)) throw new Refusal('invalid-request', t('The request is not valid.'));
    return join(this.#folder, id);
  }
}

function isBlobId(name: string): boolean {
  return /^[0-9a-f]{64}$/.test(name) || outputName.test(name);
}
