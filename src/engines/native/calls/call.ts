import type { Blobs } from '../../../log/blobs.ts';
import type { AssistantPart, EngineEvent, ToolCall } from '../../../protocol/events.ts';
import { type CallStatus, type CallView, shownOutputLength } from '../../../protocol/turn.ts';
import type { CallDescription, Toolbox, ToolOutcome } from '../../../tools/toolbox.ts';
import { resumeCalls } from './deferred.ts';

export type Result = Omit<ToolOutcome, 'status'> & { status: CallStatus };

/** A tool call on its way to a result. */
export interface Call {
  readonly request: ToolCall;
  readonly description: CallDescription;
  status: CallStatus;
  result?: Result;
  /** Its result reaches the model as a part of the result of `resume_calls`. */
  readonly resumed?: boolean;
}

export function openCalls(content: AssistantPart[], toolbox: Toolbox): Call[] {
  let onlyReads = true;
  return content
    .filter((part) => part.type === 'call')
    .map((request) => {
      const description: CallDescription =
        request.name === resumeCalls.name
          ? { kind: 'other', title: '', effect: 'change' }
          : toolbox.describe(request);
      // The leading reads start at once, and showing them so saves an append.
      onlyReads &&= description.effect === 'read';
      return { request, description, status: onlyReads ? 'running' : 'waiting' };
    });
}

export function isChange({ description }: Call): boolean {
  return description.effect === 'edit' || description.effect === 'change';
}

/** It has no entry in the transcript: the calls that it runs update their own. */
export function isResume({ request }: Call): boolean {
  return request.name === resumeCalls.name;
}

export function showCalls(calls: Call[]): EngineEvent[] {
  return calls
    .filter((call) => !isResume(call))
    .map(({ request, description: { kind, title, path, line }, status }) => ({
      type: 'call/update',
      call: { callId: request.id, name: request.name, kind, title, path, line, status },
    }));
}

export function setStatus(calls: Call[], status: CallStatus): EngineEvent[] {
  const changed = calls.filter((call) => call.status !== status);
  for (const call of changed) call.status = status;
  return changed.map(({ request }) => ({ type: 'call/update', call: { callId: request.id, status } }));
}

/** Gives a call its result, for the panel and for the model. */
export function finish(call: Call, result: Result, blobs: Blobs): EngineEvent[] {
  const { status, text, images } = result;
  call.status = status;
  call.result = result;
  const events = isResume(call) ? [] : [showResult(call, result, blobs)];
  if (call.resumed) return events;
  const isError = status !== 'done' && status !== 'background' && status !== 'deferred';
  return [...events, { type: 'call/result', callId: call.request.id, text, images, isError }];
}

export function showResult(call: Call, { status, text, shown }: Result, blobs: Blobs): EngineEvent {
  const view: Partial<CallView> = { ...shown, status };
  const output = shown?.output ?? text;
  const fromEnd = call.description.kind === 'command';
  view.output = fromEnd ? output.slice(-shownOutputLength) : output.slice(0, shownOutputLength);
  if (output.length > shownOutputLength) view.outputBlob = blobs.put(output);
  if (shown?.diff) view.diff = shown.diff.slice(0, shownOutputLength);
  return { type: 'call/update', call: { ...view, callId: call.request.id } };
}
