import { hash, randomUUID } from 'node:crypto';
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { t } from '@vscode/l10n';
import { Refusal } from '../protocol/errors.ts';
import type { BlobId } from '../protocol/message.ts';
import { storageFailure } from './writer.ts';

/** Attachments, long outputs and file versions, stored beside a session's log under their hash. */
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
      renameSync(unfinished, this.#path(id));
    } catch (error) {
      if (existsSync(unfinished)) rmSync(unfinished);
      throw storageFailure(error);
    }
    return id;
  }

  has(id: BlobId): boolean {
    return existsSync(this.#path(id));
  }

  get(id: BlobId): Buffer {
    return readFileSync(this.#path(id));
  }

  /** Gives another session these blobs, or all of them. They never change, so the two can share the files. */
  shareWith(other: Blobs, ids = this.#all()): void {
    try {
      for (const id of ids) {
        if (!this.has(id) || other.has(id)) continue;
        mkdirSync(other.#folder, { recursive: true, mode: 0o700 });
        linkSync(this.#path(id), other.#path(id));
      }
    } catch (error) {
      throw storageFailure(error);
    }
  }

  #all(): BlobId[] {
    return existsSync(this.#folder) ? readdirSync(this.#folder).filter(isBlobId) : [];
  }

  #path(id: BlobId): string {
    if (!isBlobId(id)) throw new Refusal('invalid-request', t('The request is not valid.'));
    return join(this.#folder, id);
  }
}

function isBlobId(name: string): boolean {
  return /^[0-9a-f]{64}$/.test(name);
}
