import { statSync } from 'node:fs';
import type { Place } from '../../checkout/checkout.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { FileEdit } from '../../protocol/turn.ts';
import type { FileChanges } from '../../tools/files/changes.ts';
import { readWholeFile } from '../../tools/files/text-file.ts';
import { pathsOf } from './call-view.ts';
import { type Call, hasEnded } from './calls.ts';
import type { TurnContext } from './turn-context.ts';

/**
 * The edits that an agent asks about and then writes itself. Each file is stored when we allow the edit, and
 * again when the call ends, which puts it in the turn's changed files and its Undo.
 */
export class OwnEdits {
  readonly #changes: FileChanges;
  /** By real path. */
  readonly #watched = new Map<string, { place: Place; calls: Call[] } & Pick<FileEdit, 'before' | 'mode'>>();

  constructor(changes: FileChanges) {
    this.#changes = changes;
  }

  allowed(context: TurnContext, call: Call): void {
    if (!['edit', 'delete', 'move'].includes(call.report.kind ?? 'other')) return;
    for (const place of pathsOf(call.report).map((path) => context.host.checkout.locate(path))) {
      const watched = this.#watched.get(place.real);
      if (watched) watched.calls.push(call);
      else
        attempt(context, () => {
          const before = store(context, place);
          const mode = before === undefined ? undefined : statSync(place.real).mode & 0o777;
          this.#watched.set(place.real, { place, calls: [call], before, mode });
        });
    }
  }

  /** The agent has sent us the write, which is recorded like one of our own. */
  routed({ real }: Place): void {
    this.#watched.delete(real);
  }

  /** With `isOver`, the response has ended, and calls with no result may have written too. */
  record(context: TurnContext, isOver = false): void {
    const { turn, session } = context;
    for (const { place, calls, before, mode } of this.#watched.values()) {
      if (!isOver && !calls.every(hasEnded)) continue;
      this.#watched.delete(place.real);
      attempt(context, () => {
        const after = store(context, place);
        if (after === before) return;
        const edit = after === undefined ? { before, mode } : { before, after };
        this.#changes.record(
          { turnId: turn.id, record: (...events) => session.record(...events) },
          { place, edit },
        );
      });
    }
  }
}

function store({ session }: TurnContext, place: Place): string | undefined {
  const bytes = readWholeFile(place);
  return bytes && session.blobs.put(bytes);
}

/** A folder or a huge file has no Undo, but the agent may still change it. */
function attempt({ host }: TurnContext, work: () => void): void {
  try {
    work();
  } catch (error) {
    host.editor.log(`An agent's edit can't be undone: ${messageOf(error)}`);
  }
}
