import { t } from '@vscode/l10n';
import { startOf, titleOf } from '../inbox/preview.ts';
import { Refusal } from '../protocol/errors.ts';
import type { AssistantPart, LogRecord, SessionEvent } from '../protocol/events.ts';
import type { CallId, TurnId, UserMessage } from '../protocol/message.ts';
import {
  appendTo,
  type Entry,
  type EntryBody,
  type TranscriptDelta,
  type TurnSummary,
} from '../protocol/transcript.ts';
import type { CallStatus, CallView, TurnEnding } from '../protocol/turn.ts';
import { addToTally, summarise, type TurnTally, withUndone } from './turn-summary.ts';

const shownMessageLength = 20_000;
/** Older entries are read from the log again when the user scrolls to them. */
const entriesInMemory = 500;

/** What a call that never got its result has become when its turn is over. */
const statusAtEnd: Partial<Record<CallStatus, CallStatus>> = {
  waiting: 'not-started',
  deferred: 'not-started',
  running: 'interrupted',
  background: 'interrupted',
};

/**
 * The conversation as the panel shows it: a fold over the log, plus what is streaming ahead of the log.
 * A checkpoint copies its fields, so they hold plain data and none is a `#` field.
 */
export class Transcript {
  onDelta: ((delta: TranscriptDelta) => void) | undefined;
  /** The newest entries, from index `first` on. */
  private kept: Entry[] = [];
  private first = 0;
  private now = 0;
  private reply: { index: number; savedLength: number } | undefined;
  private turn: TurnTally | undefined;
  private run: TurnSummary[] = [];
  private readonly turnCalls = new Map<CallId, number>();

  get entries(): readonly Entry[] {
    return this.kept;
  }

  apply({ at, events }: LogRecord): void {
    for (const event of events) {
      // An interrupted turn lasted until its last record, not until the session was opened again.
      if (event.type !== 'session/open') this.now = at;
      if (this.turn) addToTally(this.turn, event);
      this.#apply(event);
    }
  }

  stream(field: 'text' | 'reasoning', text: string): void {
    if (this.reply) this.#append({ op: 'append', index: this.reply.index, field, text });
  }

  streamOutput(callId: CallId, text: string): void {
    const index = this.turnCalls.get(callId);
    if (index !== undefined) this.#append({ op: 'append', index, field: 'output', text });
  }

  /** Forgets all but the newest entries. An open turn keeps all that it may still change. */
  pageOut(): void {
    const [firstCall = Infinity] = this.turnCalls.values();
    const changing = Math.min(firstCall, this.reply?.index ?? Infinity) - this.first;
    const dropped = Math.max(0, Math.min(this.kept.length - entriesInMemory, changing));
    this.kept = this.kept.slice(dropped);
    this.first += dropped;
  }

  /** Brings back what `pageOut` forgot. */
  pageIn(read: () => LogRecord[]): void {
    if (this.first === 0) return;
    const whole = new Transcript();
    for (const record of read()) whole.apply(record);
    // Another window has deleted it.
    if (whole.kept.length < this.first)
      throw new Refusal('session-not-found', t('That session does not exist.'));
    this.kept = [...whole.kept.slice(0, this.first), ...this.kept];
    this.first = 0;
  }

  #apply(event: SessionEvent): void {
    switch (event.type) {
      case 'turn/start':
        // Only a log that lost the record of an ending has a turn still open here.
        this.#endTurn({ outcome: 'interrupted' });
        this.#startTurn(event.turnId, event.trigger === 'continue');
        break;
      case 'turn/end':
        this.#endTurn(event.ending);
        break;
      case 'session/open':
        this.#endTurn({ outcome: 'interrupted' });
        this.#endRun();
        break;
      case 'run/end':
        this.#endRun();
        break;
      case 'user/message':
      case 'steering/message':
        this.#addMessage(event.message, event.type === 'steering/message');
        break;
      case 'assistant/partial':
        this.#savePartial(event.text);
        break;
      case 'assistant/message':
        this.#endReply({
          text: joined(event.content, 'text'),
          reasoning: joined(event.content, 'reasoning'),
          cut: event.cut,
        });
        break;
      case 'assistant/discard':
        this.#endReply({ text: '', reasoning: '' });
        break;
      case 'call/update':
        this.#updateCall(event.call);
        break;
      case 'note':
        this.#add({ kind: 'note', text: event.text });
        break;
      case 'context/compact':
        this.#add({ kind: 'context', change: 'compacted', summary: event.summary });
        break;
      case 'context/clear':
        this.#add({ kind: 'context', change: 'cleared' });
        break;
      case 'file/undo':
        this.#markUndone(event.turnId, event.path);
        break;
      default:
    }
  }

  #startTurn(turnId: TurnId, continues: boolean): void {
    const before = continues ? this.kept.findLast((entry) => entry.kind === 'turn-end') : undefined;
    const title = continues ? (before?.turn.title ?? '') : undefined;
    this.turn = { turnId, title, startedAt: this.now, cost: 0, files: new Map() };
  }

  #endTurn(ending: TurnEnding): void {
    const reply = this.reply && this.#at(this.reply.index);
    if (reply?.kind === 'assistant')
      this.#endReply({ text: reply.text, reasoning: reply.reasoning, cut: true });
    for (const [callId, index] of this.turnCalls) {
      const entry = this.#at(index);
      const status = entry?.kind === 'call' && statusAtEnd[entry.call.status];
      if (status) this.#updateCall({ callId, status });
    }
    this.turnCalls.clear();
    // A turn whose prompt never reached the transcript leaves nothing in it.
    if (this.turn?.title !== undefined) {
      const turn = summarise(this.turn, ending, this.now);
      this.run.push(turn);
      this.#add({ kind: 'turn-end', turn });
    }
    this.turn = undefined;
  }

  #endRun(): void {
    if (this.run.length > 1) this.#add({ kind: 'run-summary', turns: this.run });
    this.run = [];
  }

  #addMessage(message: UserMessage, steering: boolean): void {
    const text = startOf(message.text, shownMessageLength);
    const truncated = text.length < message.text.length || undefined;
    this.#add({ kind: 'user', message: { ...message, text }, steering, truncated });
    if (this.turn && (!steering || this.turn.title === undefined)) this.turn.title = titleOf(text);
  }

  /** While the reply streams, its text is here before it is saved. When the log is read, it is not. */
  #savePartial(text: string): void {
    this.reply ??= {
      index: this.#add({ kind: 'assistant', text: '', reasoning: '', streaming: true }),
      savedLength: 0,
    };
    this.reply.savedLength += text.length;
    const entry = this.#at(this.reply.index);
    if (entry?.kind === 'assistant' && entry.text.length < this.reply.savedLength) this.stream('text', text);
  }

  #endReply(reply: { text: string; reasoning: string; cut?: boolean }): void {
    const body = { kind: 'assistant', ...reply, streaming: false } as const;
    const entry = this.reply && this.#at(this.reply.index);
    this.reply = undefined;
    if (entry) this.#put({ ...body, index: entry.index, at: entry.at });
    else if (reply.text || reply.reasoning) this.#add(body);
  }

  #updateCall(update: Partial<CallView> & { callId: CallId }): void {
    // As the log has them: JSON leaves out a field that is undefined.
    const fields = Object.fromEntries(Object.entries(update).filter(([, value]) => value !== undefined));
    const { callId, kind } = update;
    const index = this.turnCalls.get(callId);
    if (index === undefined && kind) {
      const call: CallView = { callId, kind, name: '', title: '', status: 'waiting', ...fields };
      this.turnCalls.set(callId, this.#add({ kind: 'call', call }));
      return;
    }
    // A job can end long after the turn that started it.
    const entry =
      index === undefined
        ? this.kept.findLast((other) => other.kind === 'call' && other.call.callId === callId)
        : this.#at(index);
    if (entry?.kind === 'call') this.#put({ ...entry, call: { ...entry.call, ...fields } });
  }

  #markUndone(turnId: TurnId, path: string): void {
    const mark = (turn: TurnSummary) => (turn.turnId === turnId ? withUndone(turn, path) : turn);
    this.run = this.run.map(mark);
    for (const entry of this.kept) {
      if (entry.kind === 'turn-end' && entry.turn.turnId === turnId)
        this.#put({ ...entry, turn: mark(entry.turn) });
      if (entry.kind === 'run-summary' && entry.turns.some((turn) => turn.turnId === turnId)) {
        this.#put({ ...entry, turns: entry.turns.map(mark) });
      }
    }
  }

  #at(index: number): Entry | undefined {
    return this.kept[index - this.first];
  }

  #add(body: EntryBody): number {
    const index = this.first + this.kept.length;
    this.#put({ ...body, index, at: this.now });
    return index;
  }

  #put(entry: Entry): void {
    this.kept[entry.index - this.first] = entry;
    this.onDelta?.({ op: 'put', entry });
  }

  #append(delta: Extract<TranscriptDelta, { op: 'append' }>): void {
    const entry = this.#at(delta.index);
    if (!entry) return;
    this.kept[delta.index - this.first] = appendTo(entry, delta);
    this.onDelta?.(delta);
  }
}

function joined(content: AssistantPart[], type: 'text' | 'reasoning'): string {
  return content.map((part) => (part.type === type ? part.text : '')).join('');
}
