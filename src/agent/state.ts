import { foldInbox, type Inbox } from '../inbox/inbox.ts';
import { titleOf } from '../inbox/preview.ts';
import type { LogRecord, SessionEvent, SessionOptions, Transfer } from '../protocol/events.ts';
import type { MessageId, TurnId, UserMessage } from '../protocol/message.ts';
import type { SessionStatus } from '../protocol/session.ts';
import type { Mode } from '../protocol/settings.ts';
import type { Failure, Todo, TurnEnding, Usage } from '../protocol/turn.ts';

/** A turn, with what its row had of its own. */
interface TurnOrigin {
  turnId: TurnId;
  model?: string;
  mode?: Mode;
}

/**
 * All that the log says of a session, apart from its transcript and the model's history.
 * A checkpoint copies its fields, so they hold plain data and none is a `#` field.
 */
export class SessionState {
  inbox: Inbox = { items: [], autoRun: true, returned: [] };
  options: SessionOptions = {};
  updatedAt = 0;
  usage: SessionStatus['usage'] = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0, requests: 0 };
  context: SessionStatus['context'];
  todos: Todo[] = [];
  /** The last turn in the transcript, if it failed or was interrupted. */
  continuable: (TurnOrigin & { failure?: Failure }) | undefined;
  /** How many changes have started since the last prompt. */
  changes = 0;
  /** Begun and not known to have ended. */
  transfer: Transfer | undefined;
  /** Every message ever accepted, so that sending one again changes nothing. */
  readonly accepted = new Set<MessageId>();
  private firstWords = '';
  private turn: (TurnOrigin & { inTranscript: boolean }) | undefined;
  private switchIsLogged = false;

  get title(): string {
    return this.options.title ?? this.firstWords;
  }

  /** The editor's copy of the Auto-run switch counts only where the log has nothing to say. */
  assumeSwitch(autoRun = true): void {
    if (!this.switchIsLogged) this.inbox = { ...this.inbox, autoRun };
  }

  apply({ at, events }: LogRecord): void {
    this.inbox = foldInbox(this.inbox, events);
    for (const event of events) {
      if (event.type !== 'session/open') this.updatedAt = at;
      this.#apply(event);
    }
  }

  #apply(event: SessionEvent): void {
    switch (event.type) {
      case 'session/configure':
        this.options = { ...this.options, ...event.options };
        // Choosing a model is how the user mends a turn that its model failed.
        if (this.continuable && event.options.model) this.continuable.model = undefined;
        break;
      case 'auto-run/set':
        this.switchIsLogged = true;
        break;
      case 'inbox/enqueue':
        this.#accept(event.item.message);
        break;
      case 'inbox/edit':
        this.#accept(event.message);
        break;
      case 'turn/start': {
        const { turnId, model, mode, trigger } = event;
        this.turn = { turnId, model, mode, inTranscript: trigger === 'continue' };
        break;
      }
      case 'user/message':
        // Not on Continue: what the turn before it changed has not been checked yet.
        this.changes = 0;
        this.#deliver(event.message);
        break;
      case 'steering/message':
        this.#deliver(event.message);
        break;
      case 'turn/end':
        this.#endTurn(event.ending);
        break;
      case 'session/open':
        this.#endTurn({ outcome: 'interrupted' });
        break;
      case 'change/start':
        this.changes += 1;
        break;
      case 'usage':
        this.#addUsage(event.usage);
        this.context = event.context ?? this.context;
        break;
      case 'todos':
        this.todos = event.todos;
        break;
      case 'context/clear':
        this.todos = [];
        this.context = undefined;
        break;
      case 'context/compact':
        this.context = undefined;
        break;
      case 'transfer/start':
        this.transfer = event.transfer;
        break;
      case 'transfer/end':
        this.transfer = undefined;
        break;
      default:
    }
  }

  #accept(message: UserMessage): void {
    this.accepted.add(message.id);
    this.firstWords ||= titleOf(message.text);
  }

  #deliver(message: UserMessage): void {
    this.#accept(message);
    if (this.turn) this.turn.inTranscript = true;
  }

  #endTurn(ending: TurnEnding): void {
    const turn = this.turn;
    this.turn = undefined;
    if (!turn?.inTranscript) return;
    if (ending.outcome === 'failed') this.continuable = { ...turn, failure: ending.failure };
    else this.continuable = ending.outcome === 'interrupted' ? turn : undefined;
  }

  #addUsage(usage: Usage): void {
    const total = this.usage;
    this.usage = {
      input: total.input + usage.input,
      output: total.output + usage.output,
      cacheRead: total.cacheRead + usage.cacheRead,
      cacheWrite: total.cacheWrite + usage.cacheWrite,
      cost: total.cost + usage.cost,
      estimated: total.estimated ?? usage.estimated,
      requests: total.requests + 1,
    };
  }
}
