import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { SessionId } from '../protocol/message.ts';
import type { Session } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { logError } from './log.ts';

/** The session that the panel shows and that commands act on. None is opened until one is needed. */
export class ShownSession {
  readonly #sessions: Sessions;
  /** Holds its id. `workspaceState` is flushed late, so after a crash it would name an earlier session. */
  readonly #file: string;
  readonly #changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changes.event;
  #session: Session | undefined;

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
    this.#file = `${sessions.host.root}.shown`;
    sessions.onChange((session, change) => {
      if (change.kind === 'deleted' && session === this.#session) this.showNew();
    });
  }

  peek(): Session | undefined {
    return this.#session;
  }

  /** At first, the session that was shown last, or else the most recent, or else a new one. */
  async get(): Promise<Session> {
    try {
      return this.#session ?? this.#reopen() ?? (await this.#openMostRecent());
    } catch (error) {
      logError(error);
      return this.#session ?? this.showNew();
    }
  }

  show(sessionId: SessionId): Session {
    return this.#set(this.#sessions.open(sessionId));
  }

  showNew(): Session {
    return this.#set(this.#sessions.create());
  }

  #reopen(): Session | undefined {
    const sessionId = existsSync(this.#file) && readFileSync(this.#file, 'utf8');
    if (!sessionId) return undefined;
    // A session with no message yet has no log, but the page keeps a draft under its id.
    return this.#sessions.has(sessionId) ? this.show(sessionId) : this.#set(this.#sessions.create(sessionId));
  }

  async #openMostRecent(): Promise<Session> {
    const recent = (await this.#sessions.list()).find(({ state }) => state !== 'too-new');
    return this.#session ?? (recent ? this.show(recent.sessionId) : this.showNew());
  }

  #set(session: Session): Session {
    this.#session = session;
    this.#sessions.show(session.id);
    try {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      writeFileSync(this.#file, session.id, { mode: 0o600 });
    } catch (error) {
      logError(error);
    }
    this.#changes.fire();
    return session;
  }
}
