import { setTimeout } from 'node:timers/promises';
import { TurnFailure } from '../../agent/engine.ts';
import { unlessInterrupted } from '../../agent/gate.ts';
import type { ModelError, Reply } from '../../models/model.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { TurnContext } from './turn-context.ts';

/** The back-off doubles this many times, and then stays. */
const doublings = 5;

export function modelFailure({ message, remedy, retryAfterMs }: ModelError): TurnFailure {
  return new TurnFailure({
    reason: 'error',
    message,
    ...(remedy && { remedy }),
    ...(retryAfterMs ? { resetAt: Date.now() + retryAfterMs } : {}),
  });
}

/** What the model layer has to tell the user of a request, such as that it left an image out. */
export function notesOf({ notes = [] }: Reply): EngineEvent[] {
  return notes.map((text) => ({ type: 'note', text }));
}

/** The retries of one request. The budget counts waits as planned, so a laptop's sleep does not use it up. */
export class Retries {
  /** What the request last failed with, if it is being retried. */
  lastError: ModelError | undefined;
  readonly #context: TurnContext;
  #count = 0;
  #waitedMs = 0;

  constructor(context: TurnContext) {
    this.#context = context;
  }

  allow(error: ModelError): boolean {
    const budgetMs = this.#context.turn.settings.retryBudgetSeconds * 1000;
    return error.kind === 'transient' && this.#waitedMs + this.#delay(error) <= budgetMs;
  }

  /** Ends early when the turn is aborted, or the user chooses another model. */
  async wait(error: ModelError): Promise<void> {
    const { turn } = this.#context;
    const delay = this.#delay(error);
    this.lastError = error;
    this.#count++;
    this.#waitedMs += delay;
    turn.setActivity({ kind: 'retrying', until: Date.now() + delay, cause: error.message });
    const over = new AbortController();
    const waiting = setTimeout(delay, undefined, { signal: over.signal }).catch(() => {});
    await unlessInterrupted(turn, () => turn.signal.aborted || this.isModelReplaced, waiting);
    over.abort();
    await this.followChosenModel();
  }

  /** The user has given up on the failing model. */
  get isModelReplaced(): boolean {
    return this.lastError !== undefined && this.#context.turn.chosenModel !== this.#context.modelId;
  }

  /** One that this engine can't run, such as an outside agent, ends the turn. Continue then starts it. */
  async followChosenModel(): Promise<void> {
    if (!this.lastError || !this.isModelReplaced) return;
    const modelId = this.#context.turn.chosenModel;
    const resolved = await this.#context.resolveModel(modelId);
    if ('error' in resolved) throw modelFailure(this.lastError);
    Object.assign(this.#context, { modelId, model: resolved.model });
    this.lastError = undefined;
    this.#count = this.#waitedMs = 0;
  }

  #delay({ retryAfterMs = 0 }: ModelError): number {
    return Math.max(retryAfterMs, this.#context.minimumBackOffMs * 2 ** Math.min(this.#count, doublings));
  }
}
