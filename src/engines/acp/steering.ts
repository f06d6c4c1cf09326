import { t } from '@vscode/l10n';
import type { TurnFailure } from '../../agent/engine.ts';
import type { Agent } from './agent.ts';
import { failure } from './failures.ts';
import { promptOf } from './prompt.ts';
import type { TurnContext } from './turn-context.ts';

interface Hooks {
  closed: AbortSignal;
  /** Called just before the steering is logged. */
  taken(): void;
  failed(error: unknown): void;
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
  /** After one refusal the rest waits too, or it would overtake. */
  #steerable: boolean;
  #sending: Promise<void> = Promise.resolve();
  #handedOff = false;

  constructor(context: TurnContext, agent: Agent, untold: string[], hooks: Hooks) {
    this.#context = context;
    this.#agent = agent;
    this.#untold = untold;
    this.#hooks = hooks;
    this.#steerable = agent.steerable;
  }

  /** The agent does not have all that the user has said. */
  get isPending(): boolean {
    return this.#handedOff || this.#context.turn.steeringPending;
  }

  start(): void {
    this.#context.turn.setActivity({ kind: 'agent', steerable: this.#steerable });
    this.send();
  }

  /** The protocol's refusal carries no reason, so it travels as a notice. */
  tell(notice: string): void {
    this.#untold.push(notice);
    this.send();
  }

  send(): void {
    this.#sending = this.#sending.then(() => this.#send()).catch((error) => this.#hooks.failed(error));
  }

  /** Resolves when the agent has answered for all that was sent so far. Never rejects. */
  sent(): Promise<void> {
    return this.#sending;
  }

  async #send(): Promise<void> {
    if (!this.#steerable || this.#hooks.closed.aborted) return;
    const { turn } = this.#context;
    const handOff = turn.handOffSteering();
    if (!handOff) return;
    this.#handedOff = true;
    const notices = this.#untold.splice(0);
    const outcome = await this.#agent.steer(promptOf(this.#context, this.#agent, handOff.messages, notices));
    if (outcome === 'uncertain') {
      this.isUncertain = true;
      throw unconfirmed();
    }
    this.#handedOff = false;
    if (outcome === 'taken') {
      this.#hooks.taken();
      return handOff.confirm();
    }
    this.#steerable = false;
    this.#untold.unshift(...notices);
    handOff.cancel();
    turn.setActivity({ kind: 'agent', steerable: false });
  }
}
