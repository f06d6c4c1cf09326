import type { SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { HandOff, TurnFailure } from '../../agent/engine.ts';
import type { Agent } from './agent.ts';
import { CodexSteps } from './dialects.ts';
import { failure } from './failures.ts';
import { promptOf, type TurnContext } from './turn-context.ts';

interface Hooks {
  closed: AbortSignal;
  /** Called just before steering is logged. */
  taken(): void;
  failed(error: unknown): void;
}

interface SentSteering {
  handOff: HandOff | undefined;
  notices: string[];
}

export function unconfirmed(): TurnFailure {
  return failure(t('The agent did not confirm that it received your steering.'));
}

/** Hands steering, and word of calls that did not run, to an agent that can take them during a response. */
export class Steering {
  isUncertain = false;
  readonly #context: TurnContext;
  readonly #agent: Agent;
  readonly #untold: string[];
  readonly #hooks: Hooks;
  readonly #steps: CodexSteps | undefined;
  /** Sent, and not yet the agent's for good. */
  readonly #unconfirmed: SentSteering[] = [];
  #unanswered: SentSteering | undefined;
  /** After one refusal the rest waits too, or it would overtake. */
  #steerable: boolean;
  #sending: Promise<void> = Promise.resolve();

  constructor(context: TurnContext, agent: Agent, untold: string[], hooks: Hooks) {
    this.#context = context;
    this.#agent = agent;
    this.#untold = untold;
    this.#hooks = hooks;
    this.#steerable = agent.steerable;
    this.#steps = agent.isCodex ? new CodexSteps() : undefined;
  }

  /** The agent does not have all that the user has said. */
  get isPending(): boolean {
    const onItsWay = [this.#unanswered, ...this.#unconfirmed].some((sent) => sent?.handOff);
    return onItsWay || this.#context.turn.steeringPending;
  }

  start(): void {
    this.#context.turn.setActivity({ kind: 'agent', steerable: this.#steerable });
    this.send();
  }

  /** The protocol's refusal carries no reason, so it travels as a notice: with steering, or alone if `urgent`. */
  tell(notice: string, urgent: boolean): void {
    this.#untold.push(notice);
    this.#steps?.refused();
    this.send(urgent);
  }

  send(evenAlone = false): void {
    this.#sending = this.#sending
      .then(() => this.#send(evenAlone))
      .catch((error) => this.#hooks.failed(error));
  }

  /** Resolves when the agent has answered for all that was sent so far. Never rejects. */
  sent(): Promise<void> {
    return this.#sending;
  }

  observe(update: SessionUpdate): void {
    if (this.#steps?.hasMovedOn(update, this.#hooks.closed.aborted)) this.#confirm();
  }

  /** What is neither confirmed nor given back here returns to the queue with the failed turn. */
  end(stopReason: StopReason | undefined): void {
    if (stopReason === 'end_turn') this.#confirm();
    else if (stopReason === 'cancelled') this.#giveBack(this.#unconfirmed.splice(0));
  }

  async #send(evenAlone: boolean): Promise<void> {
    if (!this.#steerable || this.#hooks.closed.aborted) return;
    const { turn } = this.#context;
    const handOff = turn.handOffSteering();
    if (!handOff && !(evenAlone && this.#untold.length > 0)) return;
    const sent = (this.#unanswered = { handOff, notices: this.#untold.splice(0) });
    const prompt = promptOf(this.#context, this.#agent, handOff?.messages ?? [], sent.notices);
    const outcome = await this.#agent.steer(prompt);
    if (outcome === 'uncertain' && handOff) {
      this.isUncertain = true;
      throw unconfirmed();
    }
    this.#unanswered = undefined;
    if (outcome === 'taken') {
      const waits = this.#unconfirmed.push(sent) > 1 || this.#steps?.isCalling;
      if (!waits) this.#confirm();
      return;
    }
    this.#steerable = false;
    this.#giveBack([sent]);
    turn.setActivity({ kind: 'agent', steerable: false });
  }

  #confirm(): void {
    for (const { handOff } of this.#unconfirmed.splice(0)) {
      if (!handOff) continue;
      this.#hooks.taken();
      handOff.confirm();
    }
  }

  #giveBack(all: SentSteering[]): void {
    this.#untold.unshift(...all.flatMap(({ notices }) => notices));
    for (const { handOff } of all) handOff?.cancel();
  }
}
