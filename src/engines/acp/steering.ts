import type { ContentBlock, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { HandOff, TurnFailure } from '../../agent/engine.ts';
import type { UserMessage } from '../../protocol/message.ts';
import { noticeText } from '../message-text.ts';
import type { Agent } from './agent.ts';
import { failure } from './failures.ts';
import { isOutput, type Steps } from './steps.ts';
import { isCommand, promptOf, type TurnContext, type Untold } from './turn-context.ts';

interface Hooks {
  closed: AbortSignal;
  /** Called just before steering is logged. */
  taken(): void;
  failed(error: unknown): void;
}

/** A prompt, or steering, that the agent's model may not have yet. */
interface Sent {
  handOff: HandOff | undefined;
  notices: Untold[];
  /** An echo is recognised by this. */
  firstText: string | undefined;
  isPrompt?: boolean;
  /** Set once the agent has accepted steering, unless it will echo it. */
  hasArrived?: () => boolean;
}

export function unconfirmed(): TurnFailure {
  return failure(t('The agent did not confirm that it received your steering.'));
}

function repeated(count: number): string {
  const which = count === 1 ? 'The first message above was' : `The first ${count} messages above were`;
  const text = `${which} sent earlier. Your response was cut short, and may have had effects. Where a later message differs, it is the one that counts.`;
  return noticeText('history', text);
}

/**
 * Hands steering and notices to an agent, during one response. They stay pending until there is evidence that
 * its model has them: an echo, a new step, or the response's normal end.
 */
export class Steering {
  isUncertain = false;
  readonly #context: TurnContext;
  readonly #agent: Agent;
  readonly #hooks: Hooks;
  readonly #steps: Steps | undefined;
  /** In the order sent. */
  readonly #unconfirmed: Sent[] = [];
  /** Undefined for a slash command. */
  #prompt: { sent: Sent; logged: UserMessage[] } | undefined;
  /** After one refusal the rest waits too, or it would overtake. */
  #steerable = false;
  #sending: Promise<void> = Promise.resolve();
  /** The permission requests that the agent is waiting on. */
  #asking = 0;
  /** A notice is worth sending even with no steering. */
  #urgent = false;

  constructor(context: TurnContext, agent: Agent, hooks: Hooks) {
    this.#context = context;
    this.#agent = agent;
    this.#hooks = hooks;
    this.#steps = agent.dialect.steps?.();
  }

  /** The model does not have all that the user has said. */
  get isPending(): boolean {
    return this.#unconfirmed.some(({ handOff }) => handOff) || this.#context.turn.steeringPending;
  }

  /** The prompt that begins the response: `messages`, then the pending steering, then the notices. */
  prompt(messages: readonly UserMessage[]): ContentBlock[] {
    const { turn, untold, memory } = this.#context;
    // Whatever follows a slash command would be read as its argument.
    if (isCommand(messages[0])) return this.#add(messages, undefined, [], true).blocks;
    const forgotten = memory.forgotten.filter(({ id }) => !messages.some((message) => message.id === id));
    if (memory.forgotten.length > 0) this.#logForgotten([]);
    if (forgotten.length > 0) untold.push({ text: repeated(forgotten.length) });
    const logged = [...forgotten, ...messages];
    const { sent, blocks } = this.#add(logged, turn.handOffSteering(), untold.splice(0), true);
    this.#prompt = { sent, logged };
    return blocks;
  }

  /** Work that the agent began by itself has no prompt to steer. */
  start(isPrompted: boolean): void {
    this.#setSteerable(isPrompted && this.#agent.steerable);
    this.send();
  }

  /** The protocol's refusal carries no reason, so it travels as a notice: with steering, or alone if `urgent`. */
  tell(text: string, urgent: boolean): void {
    this.#context.untold.push({ text });
    this.#steps?.refused?.();
    this.send(urgent);
  }

  send(urgent = false): void {
    this.#urgent ||= urgent;
    this.#sending = this.#sending.then(() => this.#send()).catch((error) => this.#hooks.failed(error));
  }

  /** Resolves when the agent has answered for all that was sent so far. Never rejects. */
  sent(): Promise<void> {
    return this.#sending;
  }

  async whileAsking<Result>(answer: () => Promise<Result>): Promise<Result> {
    this.#asking += 1;
    try {
      return await answer();
    } finally {
      // Once the answer has been written.
      setImmediate(() => {
        this.#asking -= 1;
        this.send();
      });
    }
  }

  observe(update: SessionUpdate): void {
    if (isOutput(update)) this.responded();
    this.#steps?.observe(update, this.#hooks.closed.aborted);
    this.#confirmUpTo(this.#unconfirmed.findLastIndex((sent) => sent.hasArrived?.()));
  }

  /** The model has answered the prompt. One that echoes may instead be at work of its own. */
  responded(): void {
    if (this.#steps && this.#unconfirmed[0]?.isPrompt) this.#confirmUpTo(0);
  }

  echoed(firstText: string | undefined): void {
    this.#confirmUpTo(this.#unconfirmed.findIndex((sent) => sent.firstText === firstText));
  }

  /** Steering that is neither confirmed nor given back here returns to the queue with the failed turn. */
  end(stopReason: StopReason | undefined, isForgotten: boolean): void {
    if (isForgotten) this.#keepPrompt();
    else if (stopReason === 'end_turn' && !this.isUncertain) return this.#confirmUpTo(Infinity);
    else if (stopReason !== undefined) this.responded();
    this.#giveBack(this.#unconfirmed.splice(0), stopReason === 'cancelled' && !this.isUncertain);
  }

  /** What the transcript has of the prompt goes with the next one. Unconfirmed steering is still pending. */
  #keepPrompt(): void {
    if (!this.#prompt) return;
    const { sent, logged } = this.#prompt;
    const wasConfirmed = !this.#unconfirmed.includes(sent);
    if (wasConfirmed) this.#giveBack([sent], false);
    this.#logForgotten([...logged, ...((wasConfirmed && sent.handOff?.messages) || [])]);
  }

  #logForgotten(messages: UserMessage[]): void {
    this.#context.session.record({ type: 'agent/forgot', agent: this.#agent.config.name, messages });
  }

  get #isShelved(): boolean {
    return this.#asking > 0 && this.#agent.dialect.shelvesWhileAsking === true;
  }

  async #send(): Promise<void> {
    if (!this.#steerable || this.#hooks.closed.aborted || this.#isShelved) return;
    const { turn, untold } = this.#context;
    const handOff = turn.handOffSteering();
    const isDue = handOff || (this.#urgent && untold.length > 0);
    this.#urgent = false;
    if (!isDue) return;
    const { sent, blocks } = this.#add([], handOff, untold.splice(0));
    const outcome = await this.#agent.steer(blocks);
    if (outcome === 'taken') {
      sent.hasArrived = this.#steps?.mark();
      // It crossed with a question, and later steering would overtake it.
      if (this.#isShelved) this.#setSteerable(false);
      return;
    }
    if (!this.#unconfirmed.includes(sent)) return;
    if (outcome === 'uncertain' && handOff) {
      this.isUncertain = true;
      throw unconfirmed();
    }
    this.#giveBack(this.#unconfirmed.splice(this.#unconfirmed.indexOf(sent)), true);
    this.#setSteerable(false);
  }

  #add(messages: readonly UserMessage[], handOff: HandOff | undefined, notices: Untold[], isPrompt = false) {
    const all = [...messages, ...(handOff?.messages ?? [])];
    const texts = notices.map(({ text }) => text);
    const blocks = promptOf(this.#context, this.#agent, all, texts);
    const firstText = blocks.find((block) => block.type === 'text')?.text;
    const sent: Sent = { handOff, notices, firstText, isPrompt };
    this.#unconfirmed.push(sent);
    return { sent, blocks };
  }

  #setSteerable(steerable: boolean): void {
    this.#steerable = steerable;
    this.#context.turn.setActivity({ kind: 'agent', steerable });
  }

  #confirmUpTo(index: number): void {
    for (const { handOff } of this.#unconfirmed.splice(0, index + 1)) {
      if (!handOff) continue;
      this.#hooks.taken();
      handOff.confirm();
    }
  }

  #giveBack(all: Sent[], withSteering: boolean): void {
    this.#context.untold.unshift(...all.flatMap(({ notices }) => notices));
    if (withSteering) for (const { handOff } of all) handOff?.cancel();
  }
}
