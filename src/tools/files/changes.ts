import type { Place } from '../../checkout/checkout.ts';
import type { BlobId, TurnId } from '../../protocol/message.ts';
import type { FileEdit } from '../../protocol/turn.ts';
import type { RunContext } from '../tool.ts';
import { diffTexts } from './diff.ts';
import { decodeText, isBinary } from './encoding.ts';
import type { FileSession } from './reads.ts';

export interface FileChange {
  place: Place;
  edit: Omit<FileEdit, 'movedFrom'>;
  /** The texts of the edit's two versions, where they are at hand. */
  before?: string;
  after?: string;
  movedFrom?: Place;
  unsaved?: boolean;
}

/** Records each file's versions, for the turn's diff and its Undo. */
export class FileChanges {
  readonly #session: FileSession;
  #turnId: TurnId | undefined;
  /** Each file as the turn found it, by real path. */
  readonly #originals = new Map<string, { place: Place; blob: BlobId | undefined }>();

  constructor(session: FileSession) {
    this.#session = session;
  }

  /** They are one append, so the log never has half of a move. */
  record(context: Pick<RunContext, 'turnId' | 'record'>, ...changes: FileChange[]): void {
    if (context.turnId !== this.#turnId) this.#originals.clear();
    this.#turnId = context.turnId;
    const events = changes.map(({ place, edit, before, after, movedFrom, unsaved }) => {
      const original = this.#originals.get(place.real) ?? { place, blob: edit.before };
      this.#originals.set(place.real, original);
      const first =
        (original.blob === edit.before ? before : undefined) ?? this.#textOf(original.blob, place);
      const { added, removed } = diffTexts(first, after ?? this.#textOf(edit.after, place));
      const { path, name } = original.place;
      const source = movedFrom && { movedFrom: this.#originals.get(movedFrom.real)?.place.path };
      const change = {
        path,
        name,
        edit: { ...edit, ...source },
        added,
        removed,
        ...(unsaved && { unsaved }),
      };
      return { type: 'file/change', ...change } as const;
    });
    context.record(...events);
  }

  /** Empty for what has no lines to count. */
  #textOf(blob: BlobId | undefined, { real }: Place): string {
    const { blobs, host } = this.#session;
    try {
      const text = blob ? decodeText(blobs.get(blob), host.editor.encoding(real)) : '';
      return isBinary(text) ? '' : text;
    } catch {
      return '';
    }
  }
}
