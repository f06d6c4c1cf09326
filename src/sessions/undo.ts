import { undoneLabel } from '../protocol/events.ts';
import type { TurnId } from '../protocol/message.ts';
import type { UndoResult } from '../protocol/operations.ts';
import type { SessionHost } from './host.ts';
import type { Session } from './session.ts';

/** Takes a turn's edits out of one of its files, or all of them, and tells the model. */
export async function undoChanges(
  session: Session,
  host: SessionHost,
  turnId: TurnId,
  only: string | undefined,
): Promise<UndoResult> {
  const conflicts: UndoResult['conflicts'] = [];
  for (const file of session.findTurn(turnId).files) {
    if (file.undone || (only !== undefined && file.path !== only)) continue;
    const { journal } = session.owned();
    const { path, name } = file;
    if (await host.undoFile(file, session.blobs)) {
      journal.force([
        { type: 'file/undo', turnId, path },
        { type: 'notice', label: undoneLabel, text: `The user undid an earlier turn's edits to ${name}.` },
      ]);
    } else {
      conflicts.push({ path, name });
    }
  }
  return { conflicts };
}
