import { t } from '@vscode/l10n';
import type { Place } from '../../checkout/checkout.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { BlobId, TurnId } from '../../protocol/message.ts';
import type { Diagnostic, DiagnosticsWatch } from '../host.ts';
import { done, failed, notStarted, type PreparedCalls, type RunContext, type ToolOutcome } from '../tool.ts';
import { diffTexts } from './diff.ts';
import { editPermission, type EditPlan, type PlannedFile } from './edit-plan.ts';
import { decodeText } from './encoding.ts';
import type { FileSession } from './reads.ts';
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

  prepare(plan: EditPlan): PreparedCalls {
    const paths = plan.files.map((file) => file.place.path);
    let watch: DiagnosticsWatch | undefined;
    return {
      permission: (mode) => editPermission(plan, mode),
      getReady: async (signal) => {
        watch = await this.#session.host.editor.watchDiagnostics(paths, signal).catch(() => undefined);
      },
      run: (context) => this.#write(plan, watch, context),
    };
  }

  async #write(
    { files, edits }: EditPlan,
    watch: DiagnosticsWatch | undefined,
    context: RunContext,
  ): Promise<ToolOutcome[]> {
    const { instructions } = this.#session;
    if (context.turnId !== this.#turnId) this.#originals.clear();
    this.#turnId = context.turnId;

    const results = new Map<PlannedFile, ToolOutcome>();
    const caused = watch?.();
    for (const file of files) results.set(file, await this.#writeFile(file, context));
    const diagnostics = (await caused?.()) ?? [];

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
    const { host, blobs, reads } = this.#session;
    const { place, before, after = '' } = planned;
    let written;
    try {
      // The user may have taken a long time to approve.
      if (host.checkout.locate(place.path).real !== place.real) throw changedMeanwhile(place);
      const file = openTextFile(host.editor, place);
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
        : original.blob && decodeText(blobs.get(original.blob), host.editor.encoding(place.real));
    const { added, removed } = diffTexts(first ?? '', after);
    const { path, name } = original.place;
    context.record({
      type: 'file/change',
      path,
      name,
      edit: written.edit,
      added,
      removed,
      unsaved: written.unsaved || undefined,
    });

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
    const { host } = this.#session;
    return diagnostics
      .values()
      .filter(({ path }) => {
        // A message can quote its file.
        const { inside, secret } = host.checkout.locate(path);
        return inside && !secret;
      })
      .take(reportedDiagnostics)
      .map(
        ({ path, line, severity, message }) =>
          `${host.checkout.namePath(path).name}:${line}: ${severity}: ${message.slice(0, 400)}`,
      )
      .toArray()
      .join('\n');
  }
}
