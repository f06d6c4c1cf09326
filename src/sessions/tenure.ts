import { type Change, Publisher } from '../agent/change.ts';
import type { EngineSession } from '../agent/engine.ts';
import { Journal } from '../agent/journal.ts';
import { AgentLoop } from '../agent/loop.ts';
import { currentOptions, type LoopParts } from '../agent/parts.ts';
import type { Blobs } from '../log/blobs.ts';
import type { SessionId } from '../protocol/message.ts';
import type { SessionStatus } from '../protocol/session.ts';
import type { AgentOffer } from '../protocol/turn.ts';
import { agentOf, Engines } from './engines.ts';
import { type PromptHook, submitPrompt } from './hooks.ts';
import type { SessionHost } from './host.ts';
import { Intake } from './intake.ts';
import type { OpenedLog } from './open-log.ts';
import { QueueControls } from './queue-controls.ts';
import { ResetWait } from './reset-wait.ts';
import type { Transcript } from './transcript.ts';

export interface TenureParts {
  id: SessionId;
  blobs: Blobs;
  host: SessionHost;
  hooks: Iterable<PromptHook>;
  onChange(change: Change): void;
}

/** One reading of a session's log, and all that is built on it. A take-over ends it and begins another. */
export class Tenure {
  readonly readOnly: boolean;
  readonly journal: Journal;
  readonly transcript: Transcript;
  readonly loop: AgentLoop;
  readonly queue: QueueControls;
  readonly resetWait: ResetWait;
  readonly intake: Intake;
  readonly engines: Engines;
  readonly #loopParts: LoopParts;
  readonly #damagedRecords: number;
  readonly #offers = new Map<string | undefined, AgentOffer>();
  #ended = false;

  constructor(log: OpenedLog, parts: TenureParts) {
    const { id, blobs, host, hooks } = parts;
    const { state, transcript, checkpoints } = log;
    state.assumeSwitch(host.switches.get(id));
    this.transcript = transcript;

    const publisher = new Publisher((change) => this.#ended || parts.onChange(change));
    this.readOnly = !log.writer;
    this.#damagedRecords = log.mark.damagedRecords;
    this.journal = new Journal(state, publisher, log.writer, log.readRecords);
    transcript.onDelta = (delta) => publisher.publish({ kind: 'transcript', delta });
    this.journal.follow((record) => {
      transcript.apply(record);
      if (record.events.some(({ type }) => type === 'turn/end')) transcript.pageOut();
      checkpoints?.renewSoon((error) => host.logError(error));
    });

    this.engines = new Engines(host, (agent) => this.#engineSession(parts, agent));
    this.#loopParts = {
      journal: this.journal,
      live: transcript,
      settings: () => host.settings(),
      engineFor: (model) => this.engines.for(model),
      submitPrompt: (message) => submitPrompt(hooks, id, message),
      runCheck: (...args) => host.runCheck(...args),
    };
    this.loop = new AgentLoop(this.#loopParts);
    this.queue = new QueueControls(this.loop, this.journal);
    this.resetWait = new ResetWait(this.loop, this.journal);
    this.intake = new Intake(this.loop, state, blobs, host);
  }

  status(): SessionStatus {
    const { title, usage, context, todos, continuable } = this.journal.state;
    const { turn } = this.loop;
    const options = currentOptions(this.#loopParts);
    return {
      ...options,
      title,
      readOnly: this.readOnly,
      damagedRecords: this.#damagedRecords,
      running: turn && {
        turnId: turn.id,
        since: turn.since,
        activity: turn.activity,
        canDeliverNow: turn.canDeliverNow,
      },
      cards: turn?.cards.pending ?? [],
      continuable: turn || this.readOnly ? undefined : continuable?.turnId,
      usage,
      context,
      todos,
      jobs: this.engines.jobs?.running ?? [],
      agent: this.#offers.get(agentOf(options.model)),
    };
  }

  /** Lets go of the log at once, and resolves when the turn and every process have ended. */
  async end(): Promise<void> {
    this.#ended = true;
    this.resetWait.cancel();
    const settled = this.loop.close();
    this.journal.release();
    await Promise.all([settled, this.engines.dispose()]);
  }

  #engineSession({ id, blobs, host }: TenureParts, agent: string | undefined): EngineSession {
    const { journal } = this;
    return {
      id,
      blobs,
      settings: () => host.settings(),
      follow(fold) {
        for (const record of journal.records()) for (const event of record.events) fold(event);
        journal.follow((record) => record.events.forEach((event) => fold(event)));
      },
      record: (...events) => journal.force(events),
      offer: (offer) => {
        this.#offers.set(agent, offer);
        journal.publisher.publish({ kind: 'status' });
      },
    };
  }
}
