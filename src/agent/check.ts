import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { shownOutputLength } from '../protocol/turn.ts';
import { type Turn, TurnFailure } from './engine.ts';
import { currentOptions, type LoopParts } from './parts.ts';

const repairs = 2;

interface CheckRun {
  command: string;
  /** How many changes the session had made when it began. */
  changes: number;
  result: ReturnType<LoopParts['runCheck']>;
}

/** The check command of one turn: run after changes, with a failure sent back to the model to repair. */
export class Check {
  readonly #parts: LoopParts;
  readonly #turn: Turn;
  #passedAt = 0;
  #failures = 0;
  #running: CheckRun | undefined;

  constructor(parts: LoopParts, turn: Turn) {
    this.#parts = parts;
    this.#turn = turn;
  }

  /** A run that is no longer due, because the check was switched off, ends with the turn. */
  get isDue(): boolean {
    return this.#command() !== undefined && this.#changes > this.#passedAt;
  }

  /**
   * Resolves when the check has a result, or sooner if steering arrives: the model then reads that while the
   * check goes on. Resolves to whether there is now a failure for the model to repair.
   */
  async advance(): Promise<boolean> {
    const run = (this.#running ??= this.#start(this.#command() ?? ''));
    this.#turn.setActivity({ kind: 'checking', command: run.command });
    const steered = Promise.withResolvers<undefined>();
    const stopListening = this.#turn.onChange(() => steered.resolve(undefined));
    if (this.#turn.steeringPending) steered.resolve(undefined);
    const result = await Promise.race([run.result, steered.promise]).finally(stopListening);
    if (!result) return false;
    this.#running = undefined;
    this.#turn.signal.throwIfAborted();
    if (result === 'denied') throw failed(t('The check command was not allowed to run.'));
    // The model has changed more since, so this result says nothing of the files as they are now.
    if (run.changes !== this.#changes) return false;
    this.#parts.journal.commit([{ type: 'check/result', passed: result.passed }]);
    if (result.passed) this.#passedAt = run.changes;
    else this.#askForRepair(run.command, result.output);
    return !result.passed;
  }

  /** After the turn was aborted: resolves once the command has ended. */
  async settle(): Promise<void> {
    await Promise.allSettled([this.#running?.result]);
  }

  get #changes(): number {
    return this.#parts.journal.state.changes;
  }

  #command(): string | undefined {
    const wanted = currentOptions(this.#parts).checkEnabled && this.#turn.mode !== 'plan';
    return (wanted && this.#parts.settings().checkCommand?.trim()) || undefined;
  }

  #start(command: string): CheckRun {
    const result = this.#run(command);
    // Nobody waits for it while the model reads steering; `advance` sees a rejection afterwards.
    result.catch(() => {});
    return { command, changes: this.#changes, result };
  }

  async #run(command: string): CheckRun['result'] {
    const turn = this.#turn;
    const callId = randomUUID();
    turn.record({
      type: 'call/update',
      call: { callId, kind: 'check', name: 'check', title: command, status: 'running' },
    });
    const result = await this.#parts.runCheck(command, turn, (text) => turn.streamOutput(callId, text));
    if (turn.signal.aborted) return result;
    const call =
      result === 'denied'
        ? ({ callId, status: 'denied' } as const)
        : ({
            callId,
            status: result.passed ? 'done' : 'failed',
            output: result.output.slice(-shownOutputLength),
          } as const);
    turn.record({ type: 'call/update', call });
    return result;
  }

  #askForRepair(command: string, output: string): void {
    this.#failures += 1;
    const giveUp = this.#failures > repairs;
    const next = giveUp ? 'The turn ended here.' : 'Fix the cause. The check runs again when you finish.';
    const text = `The project's check, \`${command}\`, failed. ${next}\n\n${output}`;
    this.#turn.record({ type: 'notice', label: 'check failed', text });
    if (giveUp) throw failed(t('The check still fails after two repairs.'));
  }
}

function failed(message: string): TurnFailure {
  return new TurnFailure({ reason: 'check-failed', message });
}
