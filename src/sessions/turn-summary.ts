import type { SessionEvent } from '../protocol/events.ts';
import type { TurnId } from '../protocol/message.ts';
import type { ChangedFile, TurnSummary } from '../protocol/transcript.ts';
import type { TurnEnding } from '../protocol/turn.ts';

/** What a turn has done so far. */
export interface TurnTally {
  turnId: TurnId;
  /** Undefined until the turn is in the transcript. */
  title: string | undefined;
  startedAt: number;
  cost: number;
  files: Map<string, ChangedFile>;
  check?: TurnSummary['check'];
}

export function addToTally(tally: TurnTally, event: SessionEvent): void {
  if (event.type === 'usage') tally.cost += event.usage.cost;
  if (event.type === 'check/result') tally.check = event.passed ? 'passed' : 'failed';
  if (event.type === 'file/change') {
    const { path, name, added, removed, edit } = event;
    const edits = [...(tally.files.get(path)?.edits ?? []), edit];
    tally.files.set(path, { path, name, added, removed, edits });
  }
}

export function summarise(tally: TurnTally, ending: TurnEnding, endedAt: number): TurnSummary {
  const { turnId, title = '', cost, check } = tally;
  return {
    turnId,
    title,
    ending,
    cost,
    check,
    files: [...tally.files.values()],
    durationMs: endedAt - tally.startedAt,
  };
}

export function withUndone(turn: TurnSummary, path: string): TurnSummary {
  return {
    ...turn,
    files: turn.files.map((file) => (file.path === path ? { ...file, undone: true } : file)),
  };
}
