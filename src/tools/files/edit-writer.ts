import { t } from '@vscode/l10n';
import { messageOf } from '../../protocol/errors.ts';
import type { BlobId, TurnId } from '../../protocol/message.ts';
import { locate, namePath, type Place } from '../paths.ts';
import { done, failed, notStarted } from '../tool.ts';
import type { RunContext, ToolOutcome } from '../toolbox.ts';
import type { Diagnostic } from '../workspace.ts';
import { diffTexts } from './diff.ts';
import type { EditPlan, PlannedFile } from './edit-plan.ts';
import { decodeText } from './encoding.ts';
import type { FileSession } from './file-session.ts';
import { changedMeanwhile, openTextFile } from './text-file.ts';

const reportedDiagnostics = 20;

/** Writes a session's edits, and records each file's versions for the turn's diff and undo. */
export class EditWriter {
  readonly #session: FileSession;
  #turnId: TurnId | undefined;
  /** Each file as the turn found it, by real path. */
  readonly #originals = new Map<string, { place: Place; blob: BlobId | undefined }>();

  constructor(session: FileSession) {
    this.#session = session;
  }

  async write({ files, edits }: EditPlan, context: RunContext): Promise<ToolOutcome[]> {
    const { workspace, instructions } = this.#session;
    if (context.turnId !== this.#turnId) this.#originals.clear();
    this.#turnId = context.turnId;

    const results = new Map<PlannedFile, ToolOutcome>();
    const writeAll = async () => {
      for (const file of files) results.set(file, await this.#writeFile(file, context));
    };
    const paths = files.map((file) => file.place.path);
    const diagnostics = await workspace.diagnosticsCausedBy(paths, writeAll, context.signal);

    const outcomes = edits.map((edit) => {
      if ('error' in edit) return failed(edit.error);
      const { file, diff } = edit;
      const result = results.get(file) ?? done(`${file.place.name} already had this text.`);
      if (result.status !== 'done') return result;
      const text = [result.text, instructions.newFor(file.place)].filter(Boolean).join('\n\n');
      return done(text, { output: '', diff: diff.text, line: diff.line });
    });
    const last = outcomes.findLast((outcome) => outcome.status === 'done');
    const report = this.#report(diagnostics);
    if (last && report) {
      last.text += `\n\nProblems that the editor did not report before:\n${report}`;
      last.shown = { ...last.shown, output: report };
    }
    return outcomes;
  }

  async #writeFile(planned: PlannedFile, context: RunContext): Promise<ToolOutcome> {
    if (context.signal.aborted) return notStarted;
    const { workspace, blobs, reads } = this.#session;
    const { place, before, after = '' } = planned;
    let written;
    try {
      // The user may have taken a long time to approve.
      if (locate(workspace, place.path).real !== place.real) throw changedMeanwhile(place);
      const file = openTextFile(workspace, place);
      if (file.text !== before) throw changedMeanwhile(place);
      const edit = {
        before: before === undefined ? undefined : blobs.put(file.encode(before)),
        after: blobs.put(file.encode(after)),
      };
      await file.write(after);
      written = { edit, unsaved: file.unsaved };
    } catch (error) {
      return failed(messageOf(error));
    }
    if (planned.seen === 'current') reads.note(place.real, after);

    const original = this.#originals.get(place.real) ?? { place, blob: written.edit.before };
    this.#originals.set(place.real, original);
    const first =
      original.blob === written.edit.before
        ? before
        : original.blob && decodeText(blobs.get(original.blob), workspace.encoding(place.real));
    const { added, removed } = diffTexts(first ?? '', after);
    const { path, name } = original.place;
    context.record({ type: 'file/change', path, name, edit: written.edit, added, removed });

    if (!written.unsaved) return done(`${before === undefined ? 'Created' : 'Edited'} ${place.name}.`);
    const note = t(
      '{0} has unsaved changes, so it was edited in the editor. Save it for commands to see the edit.',
      name,
    );
    context.record({ type: 'note', text: note });
    return done(
      `Edited ${place.name} in the editor, where it is unsaved. Commands won't see this until the user saves.`,
    );
  }

  #report(diagnostics: Diagnostic[]): string {
    const { workspace } = this.#session;
    return diagnostics
      .values()
      .filter(({ path }) => {
        // A message can quote its file.
        const { inside, secret } = locate(workspace, path);
        return inside && !secret;
      })
      .take(reportedDiagnostics)
      .map(
        ({ path, line, severity, message }) =>
          `${namePath(workspace, path).name}:${line}: ${severity}: ${message.slice(0, 400)}`,
      )
      .toArray()
      .join('\n');
  }
}
