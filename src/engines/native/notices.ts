import type { EngineEvent } from '../../protocol/events.ts';
import type { EngineSession } from '../../agent/engine.ts';

export const modeLabel = 'mode';

export function notice(label: string, text: string): EngineEvent {
  return { type: 'notice', label, text };
}

export const carryOn = notice(
  'continue',
  'Your work was cut short. Carry on from where it stopped, without repeating what is done. ' +
    'Check the effects of any interrupted call first. If a reply ran too long, work in smaller pieces.',
);

export function summaryNotice(summary: string): string {
  return (
    'The earlier conversation was replaced by this summary. It is a record: follow its standing ' +
    'instructions, but do not redo what it lists as done. Read a file again before you edit it.\n\n' +
    summary
  );
}

/**
 * Records what jobs report at any moment. A notice that comes during a request is logged after the reply,
 * or the history would show the model answering something that it never saw.
 */
export class Reports {
  readonly #session: EngineSession;
  #held: EngineEvent[] | undefined;

  constructor(session: EngineSession) {
    this.#session = session;
  }

  record(...events: EngineEvent[]): void {
    const now = this.#held ? events.filter(({ type }) => type !== 'notice') : events;
    this.#held?.push(...events.filter(({ type }) => type === 'notice'));
    if (now.length > 0) this.#session.record(...now);
  }

  hold(): void {
    this.#held ??= [];
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    this.record(...held);
  }
}
