import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import {
  type ReadTextFileRequest,
  type ReadTextFileResponse,
  RequestError,
  type WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import type { Blobs } from '../../log/blobs.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Mode } from '../../protocol/settings.ts';
import { type CallView, shownOutputLength } from '../../protocol/turn.ts';
import { editPermission, planEdits } from '../../tools/files/edit-plan.ts';
import { type Edit, editTools } from '../../tools/files/edit-tools.ts';
import { EditWriter } from '../../tools/files/edit-writer.ts';
import { decodeText, isBinary } from '../../tools/files/encoding.ts';
import type { FileSession } from '../../tools/files/file-session.ts';
import { splitLines } from '../../tools/files/line-endings.ts';
import { readPermission } from '../../tools/files/permissions.ts';
import { Reads } from '../../tools/files/reads.ts';
import { fileSize, wholeFileBytes } from '../../tools/files/text-file.ts';
import { locate, type Place } from '../../tools/paths.ts';
import { NestedInstructions } from '../../tools/project/instructions.ts';
import { allow } from '../../tools/tool.ts';
import type { Workspace } from '../../tools/workspace.ts';
import type { Gate } from './gate.ts';
import { forbiddenInPlan } from './policy.ts';

/** The reads and writes that an agent routes through us. They work as our own file tools do. */
export class Files {
  readonly #session: FileSession;
  readonly #writer: EditWriter;

  constructor(workspace: Workspace, blobs: Blobs) {
    this.#session = { workspace, blobs, reads: new Reads(), instructions: new NestedInstructions(workspace) };
    this.#writer = new EditWriter(this.#session);
  }

  forgetReads(): void {
    this.#session.reads.clear();
  }

  async read(
    request: ReadTextFileRequest,
    gate: Gate,
    withdrawn: AbortSignal,
  ): Promise<ReadTextFileResponse> {
    const place = locate(this.#session.workspace, request.path);
    const call = gate.calls.on(place, 'read');
    const permission = (mode: Mode) => (call?.decision === 'allowed' ? allow : readPermission([place], mode));
    const refused = await gate.decide({ permission, isChange: false, call, withdrawn });
    if (refused) throw refusal(`Not read: ${refused.why}`);
    let text;
    try {
      text = this.#textOf(place);
    } catch (error) {
      throw refusal(messageOf(error));
    }
    if (text === undefined) throw RequestError.resourceNotFound(request.path);
    this.#session.reads.note(place.real, text);
    const first = Math.max(0, (request.line ?? 1) - 1);
    const lines = splitLines(text).slice(first, first + (request.limit ?? Infinity));
    return { content: lines.join('') };
  }

  async write(request: WriteTextFileRequest, gate: Gate, withdrawn: AbortSignal): Promise<void> {
    const { turn } = gate;
    const place = locate(this.#session.workspace, request.path);
    const plan = planEdits(this.#session, [this.#editOf(request, place)]);
    const call = gate.calls.on(place, 'edit');
    const permission = (mode: Mode) => {
      if (mode === 'plan') return forbiddenInPlan;
      return call?.decision === 'allowed' ? allow : editPermission(plan, mode);
    };
    const callId = call?.id ?? randomUUID();
    const show = (view: Partial<CallView>) => turn.record({ type: 'call/update', call: { ...view, callId } });
    if (!call) show({ kind: 'edit', name: 'edit', title: place.name, path: place.path, status: 'waiting' });

    const refused = await gate.decide({ permission, isChange: true, call, withdrawn });
    if (refused) {
      if (call) gate.calls.decide(call, refused.status);
      else show({ status: refused.status });
      throw refusal(`Not written: ${refused.why}`);
    }
    turn.record({ type: 'change/start', callId });
    const [outcome] = await this.#writer.write(plan, {
      turnId: turn.id,
      signal: turn.signal,
      onOutput: (text) => turn.streamOutput(callId, text),
      ask: (questions) => turn.ask(questions),
      record: (...events) => turn.record(...events),
    });
    if (!outcome) return;
    const { status, text, shown } = outcome;
    show({ diff: shown?.diff?.slice(0, shownOutputLength), line: shown?.line });
    if (!call) show({ status, output: shown?.output ?? text });
    if (status !== 'done') throw refusal(text);
  }

  /** An agent may have read the file by its own means, but those don't show it an unsaved buffer. */
  #editOf({ path, content }: WriteTextFileRequest, { real }: Place): Edit {
    const { workspace } = this.#session;
    const edit = editTools(workspace)
      .find(({ name }) => name === 'write_file')!
      .edit({ path, content });
    const isSaved = !workspace.unsavedBuffer(real);
    return {
      ...edit,
      apply: (text, seen) => edit.apply(text, seen === 'unread' && isSaved ? 'current' : seen),
    };
  }

  #textOf(place: Place): string | undefined {
    const { workspace } = this.#session;
    const buffer = workspace.unsavedBuffer(place.real);
    if (buffer) return buffer.text;
    const size = fileSize(place);
    if (size === undefined) return undefined;
    if (size > wholeFileBytes) throw new Error(`${place.name} is over ${wholeFileBytes / 1024 / 1024} MB.`);
    const text = decodeText(readFileSync(place.real), workspace.encoding(place.real));
    if (isBinary(text)) throw new Error(`${place.name} is binary, or UTF-16 with no byte order mark.`);
    return text;
  }
}

/** The library hides the message of any other error, and this one is for the model to read. */
function refusal(message: string): RequestError {
  return new RequestError(-32603, message);
}
