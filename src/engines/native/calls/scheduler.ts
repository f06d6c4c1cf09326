import type { EngineEvent } from '../../../protocol/events.ts';
import { shownEnd } from '../../../protocol/turn.ts';
import type { PreparedCalls, ToolOutcome } from '../../../tools/toolbox.ts';
import type { TurnContext } from '../turn-context.ts';
import { askApproval } from './approval.ts';
import type { Background } from './background.ts';
import { type Call, finish, isChange, isResume, type Result, setStatus } from './call.ts';
import { combinedResult, type Deferred } from './deferred.ts';
import { isSteered, unless } from './steering.ts';

/** Most commands end sooner, and the model is better off with their whole result. */
const backgroundAfterMs = 300;

/** One call, or consecutive edits: approved together, and never split by steering. */
type Group = [Call, ...Call[]];

/** Why the remaining calls of a reply do not run. */
type Halt = 'steered' | 'denied' | 'stopped';

const notRun = {
  steered: 'Not run, because the user sent a message first.',
  denied: 'Not run, because the user denied an earlier call.',
  stopped: 'Not started: the turn was stopped first.',
};

/** Decides when each call of a turn runs. Reads run side by side; anything else waits for all before it. */
export class Scheduler {
  readonly #context: TurnContext;
  readonly #background: Background;
  readonly #deferred: Deferred;
  readonly #reads: { group: Group; work: Promise<ToolOutcome[]> }[] = [];

  constructor(context: TurnContext, background: Background, deferred: Deferred) {
    this.#context = context;
    this.#background = background;
    this.#deferred = deferred;
  }

  /** Gives every call exactly one result. */
  async run(calls: Call[]): Promise<Halt | undefined> {
    this.#context.turn.setActivity({ kind: 'tools' });
    let halt: Halt | undefined;
    for (const group of groupsOf(calls)) {
      if (group[0].description.effect !== 'read') await this.#finishReads();
      halt = isResume(group[0]) ? await this.#resume(group[0]) : await this.#admit(group);
      if (halt) break;
    }
    await this.#finishReads();
    const left = calls.filter(({ result }) => !result);
    if (halt) this.#skip(left, halt);
    return halt;
  }

  async #admit(group: Group): Promise<Halt | undefined> {
    const { turn, toolbox } = this.#context;
    const early = this.#reasonToHalt(isChange(group[0]));
    if (early) return early;
    const prepared = await toolbox.prepare(group.map(({ request }) => request));
    let approved = false;
    // Everything is looked at again after each wait, so nothing is awaited between the checks and the start.
    for (;;) {
      const permission = prepared.permission(turn.mode);
      const asks = permission.kind === 'ask' && !approved;
      const halt = this.#reasonToHalt(isChange(group[0]) || asks);
      if (halt) return halt;
      if (permission.kind === 'forbid') {
        this.#finishAll(group, { status: 'denied', text: permission.reason });
        return undefined;
      }
      if (!asks) return this.#start(group, prepared);

      const waiting = setStatus(group, 'waiting');
      if (waiting.length > 0) {
        this.#record(waiting);
        continue;
      }
      const verdict = await askApproval(this.#context, prepared, permission);
      if (verdict?.decision === 'deny') {
        const reason = verdict.reason?.trim() ?? '';
        const text = `The user denied this call, so it did not run.${reason && ` Their reason: ${reason}`}`;
        this.#finishAll(group, { status: 'denied', text, shown: { output: reason } });
        return 'denied';
      }
      approved = verdict !== undefined;
    }
  }

  #reasonToHalt(yieldsToSteering: boolean): Halt | undefined {
    if (this.#context.turn.signal.aborted) return 'stopped';
    return yieldsToSteering && isSteered(this.#context) ? 'steered' : undefined;
  }

  async #start(group: Group, prepared: PreparedCalls): Promise<Halt | undefined> {
    const { turn, session } = this.#context;
    const [first] = group;
    const starts = group
      .filter(isChange)
      .map(({ request }) => ({ type: 'change/start', callId: request.id }) as const);
    this.#record([...starts, ...setStatus(group, 'running')]);
    let output = '';
    const work = prepared.run({
      turnId: turn.id,
      signal: turn.signal,
      onOutput(text) {
        output = shownEnd(output, text);
        turn.streamOutput(first.request.id, text);
      },
      ask: (questions) => turn.ask(questions),
      // What a tool has done is done, whether or not the log can take it.
      record: (...events) => session.record(...events),
    });
    if (first.description.effect === 'read') {
      this.#reads.push({ group, work });
      return undefined;
    }
    const outcomes = await (first.description.kind === 'command'
      ? unless(this.#context, () => isSteered(this.#context), work, backgroundAfterMs)
      : work);
    this.#finish(group, outcomes ?? [this.#background.adopt(first, work, output)]);
    return outcomes ? undefined : 'steered';
  }

  async #resume(call: Call): Promise<Halt | undefined> {
    const calls = this.#deferred.select(call.request);
    if (typeof calls === 'string') {
      this.#finishAll([call], { status: 'failed', text: calls });
      return undefined;
    }
    if (this.#background.running) {
      await unless(this.#context, () => this.#context.turn.steeringPending, this.#background.allEnded());
      if (this.#background.running) return 'steered';
    }
    const halt = await this.run(calls);
    this.#finishAll([call], combinedResult(calls));
    return halt;
  }

  #skip(calls: Call[], halt: Halt): void {
    const deferring = halt === 'steered' ? calls.filter((call) => !isResume(call)) : [];
    const results = calls.map((call): Result => {
      const shown = { output: '' };
      if (!deferring.includes(call)) return { status: 'not-started', text: notRun[halt], shown };
      return { status: 'deferred', text: this.#deferred.add(call), shown };
    });
    // The model may have dropped earlier calls on purpose, and must not bring them back unawares.
    const last = results.at(-1);
    if (last && halt === 'steered') last.text = `${last.text} ${this.#deferred.reminder(deferring)}`.trim();
    this.#finish(calls, results);
  }

  async #finishReads(): Promise<void> {
    const reads = this.#reads.splice(0);
    const calls = reads.flatMap(({ group }) => group);
    const outcomes = await Promise.all(reads.map(({ work }) => work));
    this.#finish(calls, outcomes.flat());
  }

  #finishAll(calls: Call[], result: Result): void {
    const results = calls.map(() => result);
    this.#finish(calls, results);
  }

  #finish(calls: Call[], results: Result[]): void {
    const events = calls.flatMap((call, index) => {
      const result = results[index];
      if (!result) throw new Error(`${call.request.name} gave no outcome.`);
      if (result.status !== 'deferred') this.#deferred.remove(call);
      return finish(call, result, this.#context.session.blobs);
    });
    this.#record(events);
  }

  #record(events: EngineEvent[]): void {
    if (events.length > 0) this.#context.turn.record(...events);
  }
}

function groupsOf(calls: Call[]): Group[] {
  const groups: Group[] = [];
  for (const call of calls) {
    const last = groups.at(-1);
    if (call.description.effect === 'edit' && last?.[0].description.effect === 'edit') last.push(call);
    else groups.push([call]);
  }
  return groups;
}
