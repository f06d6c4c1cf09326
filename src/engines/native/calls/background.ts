import type { ToolOutcome } from '../../../tools/toolbox.ts';
import { notice } from '../notices.ts';
import type { TurnContext } from '../turn-context.ts';
import { type Call, type Result, showResult } from './call.ts';
import { unless } from './steering.ts';

/** The commands of one turn that steering moved to the background. The turn stays open for them. */
export class Background {
  readonly #context: TurnContext;
  readonly #commands = new Set<Promise<void>>();
  #ended = false;
  #failure: { error: unknown } | undefined;

  constructor(context: TurnContext) {
    this.#context = context;
  }

  get running(): boolean {
    return this.#commands.size > 0;
  }

  /** Returns the call's result, which must be recorded before anything is awaited. */
  adopt(call: Call, work: Promise<ToolOutcome[]>, output: string): Result {
    const ending: Promise<void> = work
      .then((outcomes) => outcomes.forEach((outcome) => this.#report(call, outcome)))
      .catch((error: unknown) => void (this.#failure = { error }))
      .then(() => void this.#commands.delete(ending));
    this.#commands.add(ending);
    const text =
      'Still running: this command was moved to the background because the user sent a message. ' +
      `A notice will report its ending. ${output ? `The end of its output so far:\n${output}` : 'No output so far.'}`;
    return { status: 'background', text, shown: { output } };
  }

  /** Whether a command has ended since this was last asked. Throws if its ending could not be stored. */
  takeEndings(): boolean {
    if (this.#failure) throw this.#failure.error;
    const ended = this.#ended;
    this.#ended = false;
    return ended;
  }

  async nextEndingOrSteering(): Promise<void> {
    await unless(this.#context, () => this.#context.turn.steeringPending, Promise.race(this.#commands));
  }

  allEnded(): Promise<unknown> {
    return Promise.all(this.#commands);
  }

  #report(call: Call, outcome: ToolOutcome): void {
    const { reports, session } = this.#context;
    this.#ended = true;
    reports.record(
      showResult(call, outcome, session.blobs),
      notice(`background command ${call.request.id}`, `Ended: ${call.description.title}\n${outcome.text}`),
    );
  }
}
