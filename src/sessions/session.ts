import { existsSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import { t } from '@vscode/l10n';
import type { Change } from '../agent/change.ts';
import { Blobs } from '../log/blobs.ts';
import type { Owner } from '../log/read.ts';
import { logStamp } from '../log/segments.ts';
import { notOwned } from '../log/writer.ts';
import { messageOf, Refusal } from '../protocol/errors.ts';
import type { LogRecord } from '../protocol/events.ts';
import type { SessionId, TurnId } from '../protocol/message.ts';
import type { QueueSnapshot } from '../protocol/queue.ts';
import type { SessionStatus, SessionSummary, SessionView } from '../protocol/session.ts';
import type { Entry, TurnSummary } from '../protocol/transcript.ts';
import { mayClaim, type Occasion, openLog } from './open-log.ts';
import { Tenure, type TenureParts } from './tenure.ts';
import { recoverTransfer } from './transfer.ts';

const pageSize = 100;

/** One conversation, as this window has it: owned, or read-only while another window owns it. */
export class Session {
  readonly id: SessionId;
  readonly folder: string;
  readonly blobs: Blobs;
  readonly #parts: TenureParts;
  #tenure: Tenure;
  /** The log and its owner as they were last read. */
  #seen: { stamp?: string; owner?: Owner; lastSize?: number } = {};
  #revision = 0;
  #closed = false;
  #ending: Promise<unknown> = Promise.resolve();

  constructor(folder: string, parts: Omit<TenureParts, 'blobs'>) {
    this.id = parts.id;
    this.folder = folder;
    this.blobs = new Blobs(folder);
    this.#parts = {
      ...parts,
      blobs: this.blobs,
      onChange: (change) => {
        this.#notice(change);
        parts.onChange(change);
      },
    };
    this.#tenure = this.#open('open');
    this.#settleIn();
  }

  /** For reading. Changes go through `owned`. */
  get current(): Tenure {
    return this.#tenure;
  }

  /** Nothing runs or waits in it, so this window can let go of it. */
  get isAtRest(): boolean {
    const { readOnly, loop, journal, intake, engines, resetWait } = this.#tenure;
    const waits = journal.state.inbox.items.length > 0 || intake.isBusy || resetWait.until !== undefined;
    return readOnly || !(loop.turn || engines.haveJobs || waits);
  }

  /** Refuses unless this window owns the session. */
  owned(): Tenure {
    // Nothing would ever let go of a session that was claimed again after it was closed.
    if (this.#closed) throw notOwned();
    this.refresh();
    if (this.#tenure.readOnly) throw notOwned();
    return this.#tenure;
  }

  takeOver(): void {
    if (!this.#tenure.journal.isOwner) this.#reopen('take-over');
  }

  /** Catches up with other windows: one has taken the session, written to it, or let go of it. */
  refresh(): void {
    const stale = this.#tenure.readOnly
      ? logStamp(this.folder) !== this.#seen.stamp || mayClaim(this.#seen, 'refresh')
      : !this.#tenure.journal.isOwner;
    if (stale) this.#reopen('refresh');
  }

  queue(): QueueSnapshot {
    const { queue, resetWait } = this.#tenure;
    return { sessionId: this.id, revision: this.#revision, ...queue.snapshot(), resumeAt: resetWait.until };
  }

  status(): SessionStatus {
    return this.#tenure.status();
  }

  view(): SessionView {
    const entries = this.#tenure.transcript.entries.slice(-pageSize);
    return { sessionId: this.id, status: this.status(), queue: this.queue(), entries };
  }

  summary(): SessionSummary {
    const { title, updatedAt } = this.#tenure.journal.state;
    const rows = this.#tenure.loop.rows.length;
    return { sessionId: this.id, title, updatedAt, rows, state: this.#state(rows) };
  }

  /** The entries from index `from` on. */
  entries(from: number): readonly Entry[] {
    const { transcript } = this.#tenure;
    if (from < (transcript.entries[0]?.index ?? 0)) transcript.pageIn(() => this.records());
    return transcript.entries.slice(from - (transcript.entries[0]?.index ?? 0));
  }

  page(before: number): Entry[] {
    const from = Math.max(0, before - pageSize);
    return this.entries(from).slice(0, before - from);
  }

  findTurn(turnId: TurnId): TurnSummary {
    const find = (entries: readonly Entry[]) =>
      entries.findLast((entry) => entry.kind === 'turn-end' && entry.turn.turnId === turnId);
    const entry = find(this.#tenure.transcript.entries) ?? find(this.entries(0));
    if (entry?.kind !== 'turn-end')
      throw new Refusal('invalid-request', t('That turn is not in this session.'));
    return entry.turn;
  }

  records(): LogRecord[] {
    return this.#tenure.journal.records();
  }

  /** Ends the turn and moves the folder out of the way. If it can't be moved, the session is open as after a crash. */
  discard(path: string): void {
    // Windows renames no folder with an open file in it.
    this.#endTenure(this.owned());
    try {
      if (existsSync(this.folder)) renameSync(this.folder, path);
    } catch (error) {
      this.#reopen('take-over');
      throw new Refusal('storage-failed', t('The session could not be deleted: {0}', messageOf(error)));
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#endTenure(this.#tenure);
    await this.#ending;
  }

  #endTenure(tenure: Tenure): void {
    this.#ending = Promise.all([this.#ending, tenure.end()]);
  }

  #state(rows: number): SessionSummary['state'] {
    const { readOnly, loop } = this.#tenure;
    if (readOnly) return 'elsewhere';
    if (loop.turn) return loop.turn.cards.pending.length > 0 ? 'needs-you' : 'running';
    return rows > 0 ? 'held' : 'idle';
  }

  #open(occasion: Occasion): Tenure {
    const stamp = logStamp(this.folder);
    const log = openLog(this.folder, occasion);
    this.#seen = { stamp, owner: log.owner, lastSize: log.lastSize };
    return new Tenure(log, this.#parts);
  }

  #reopen(occasion: Occasion): void {
    // The turn stops first, in case the log can no longer be read.
    if (!this.#tenure.readOnly) this.#endTenure(this.#tenure);
    this.#tenure = this.#open(occasion);
    this.#settleIn();
    this.#parts.onChange({ kind: 'reload' });
  }

  #settleIn(): void {
    if (this.#tenure.readOnly) return;
    recoverTransfer(this.#tenure.journal, dirname(this.folder));
    this.#storeSwitch();
  }

  #notice(change: Change): void {
    if (change.kind === 'queue' || change.kind === 'reload') this.#revision += 1;
    if (change.kind === 'event' && change.event.type === 'auto-run/set') this.#storeSwitch();
  }

  /** The editor writes its copy late, so the log has the last word. */
  #storeSwitch(): void {
    const { switches } = this.#parts.host;
    const stored = this.#tenure.journal.state.inbox.autoRun ? undefined : false;
    if (switches.get(this.id) !== stored) switches.set(this.id, stored);
  }
}
