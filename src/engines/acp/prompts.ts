import { t } from '@vscode/l10n';
import { TurnFailure, type TurnRun } from '../../agent/engine.ts';
import { slashCommandOf, type UserMessage } from '../../protocol/message.ts';
import { noticeText } from '../message-text.ts';
import type { Agent } from './agent.ts';
import { Calls } from './calls.ts';
import { explain, needsSignIn } from './failures.ts';
import { promptOf } from './prompt.ts';
import { Response } from './response.ts';
import type { TurnContext } from './turn-context.ts';

/** Prompts in a row that only say what was not allowed. */
const followUpLimit = 10;

const carryOn = noticeText(
  'continue',
  'Your work was cut short. Check what is already done, and carry on without repeating it.',
);

/** The prompts of one turn, one at a time: what opened it, then whatever the agent could not take meanwhile. */
export class Prompts implements TurnRun {
  readonly #context: TurnContext;
  readonly #calls: Calls;
  #opened = false;
  /** Why calls did not run, where the agent has not been told yet. */
  readonly #untold: string[] = [];
  #followUps = 0;

  constructor(context: TurnContext) {
    this.#context = context;
    this.#calls = new Calls(context);
  }

  async respond(): Promise<void> {
    const { turn, memory } = this.#context;
    let due = this.#opened ? memory.notices.length > 0 : await this.#open();
    while (due || turn.steeringPending) due = await this.#send([]);
  }

  /** A command can share its turn with steering that Send Now carried over, but not its prompt. */
  async #open(): Promise<boolean> {
    const { turn } = this.#context;
    this.#opened = true;
    if (turn.continues) return this.#send(turn.opening, true);
    const last = turn.opening.at(-1);
    if (!last?.text.trimStart().startsWith('/')) return this.#send(turn.opening);
    if (turn.opening.length > 1) await this.#send(turn.opening.slice(0, -1));
    const command = slashCommandOf(last)?.name;
    if (command === 'clear') {
      turn.record({ type: 'context/clear' });
      return false;
    }
    const { commands } = await this.#context.agent();
    if (command === 'compact' && commands?.every(({ name }) => name !== command)) {
      turn.record({ type: 'note', text: t('This agent has no /compact command.') });
      return false;
    }
    return this.#send([last]);
  }

  /** Resolves to whether the agent must be prompted again. */
  async #send(opening: readonly UserMessage[], continues = false): Promise<boolean> {
    const { turn, memory, workspace } = this.#context;
    turn.beforeRequest();
    const agent = await this.#context.agent();
    try {
      const follows = await agent.follow(turn.mode);
      // Whatever refuses the prompt comes before the steering is taken, which then returns to the queue.
      turn.beforeRequest();
      if (!follows && opening.length > 0) this.#noteUnknownMode();
      const knowsTask = this.#adopt(agent) && memory.task.begun;
      const messages = [...(continues && !knowsTask ? memory.task.messages : opening)];
      // Steering after a slash command would be read as its argument.
      if (!messages[0]?.text.trimStart().startsWith('/')) messages.push(...turn.takeSteering());
      const notices = [...memory.notices.splice(0), ...this.#untold.splice(0)];
      if (continues) notices.push(carryOn);
      if (messages.length + notices.length === 0) return false;
      this.#count(messages);
      const response = new Response(this.#context, agent, this.#calls, this.#untold);
      return await response.run(promptOf(this.#context, agent, messages, notices));
    } catch (error) {
      // It reads its credentials as it starts.
      if (needsSignIn(error)) await agent.connection.end();
      if (!turn.signal.aborted)
        workspace.log(`The agent ${agent.config.name} failed.\n${agent.connection.lastWords()}`);
      throw explain(agent.config, error);
    }
  }

  /** Logs the agent's session if it is new. False if the agent lacks a part of the conversation. */
  #adopt({ config: { name }, sessionId }: Agent): boolean {
    const { turn, memory } = this.#context;
    const isNew = sessionId !== memory.sessionId;
    const lacks = isNew ? memory.hasHistory || memory.sessionId !== undefined : memory.missedTurns;
    if (isNew) turn.record({ type: 'agent/session', agent: name, agentSessionId: sessionId });
    if (lacks) {
      const text = isNew
        ? t('The agent "{0}" starts without the history of this session.', name)
        : t('The agent "{0}" has not seen the turns of other models.', name);
      turn.record({ type: 'note', text });
    }
    memory.missedTurns = false;
    return !lacks;
  }

  #noteUnknownMode(): void {
    const { turn } = this.#context;
    if (turn.mode !== 'plan') return;
    const text = t(
      'This agent has no read-only mode. Tiller can refuse only the changes that it asks about.',
    );
    turn.record({ type: 'note', text });
  }

  #count(messages: UserMessage[]): void {
    this.#followUps = messages.length > 0 ? 0 : this.#followUps + 1;
    if (this.#followUps <= followUpLimit) return;
    throw new TurnFailure({ reason: 'step-cap', message: t('The agent keeps trying what is not allowed.') });
  }
}
