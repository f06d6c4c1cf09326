import {
  type PromptResponse,
  type ReadTextFileRequest,
  type ReadTextFileResponse,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
  type WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { Progress } from './dialects.ts';
import { failure } from './failures.ts';

/** Takes what an agent sends while it works. `withdrawn` is aborted if it stops waiting. */
export interface Listener {
  update(update: SessionUpdate): void;
  /** Its model has been given the message that begins with this text. */
  echo(firstText: string | undefined): void;
  permission(request: RequestPermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse>;
  read(request: ReadTextFileRequest, withdrawn: AbortSignal): Promise<ReadTextFileResponse>;
  write(request: WriteTextFileRequest, withdrawn: AbortSignal): Promise<void>;
}

const refuse = () => Promise.reject(new RequestError(-32603, 'Not allowed: no prompt is running.'));
const nobody: Listener = { update() {}, echo() {}, permission: refuse, read: refuse, write: refuse };

/** Work that no prompt asked for has no answer to end it. Where the agent does not say, this much silence does. */
const quietMs = 2000;

/** Passes what an agent sends to the turn that listens. Work that it begins by itself waits here for one. */
export class Listening {
  readonly #onOwnWork: () => void;
  readonly #waiting: ((listener: Listener) => void)[] = [];
  #listener: Listener | undefined;
  /** Before its first prompt, an agent only replays a conversation that the transcript has already. */
  #prompted = false;
  #state: Exclude<Progress['kind'], 'echo'> | undefined;
  #failed = false;
  #onHeard: (() => void) | undefined;

  constructor(onOwnWork: () => void) {
    this.#onOwnWork = onOwnWork;
  }

  get isOn(): boolean {
    return this.#listener !== undefined;
  }

  get hasOwnWork(): boolean {
    return this.#waiting.length > 0;
  }

  /** With no listener, only what `beginsWork` and what follows it is kept. */
  tell(heard: (listener: Listener) => void, beginsWork: boolean): void {
    if (this.#listener) heard(this.#listener);
    else if (this.hasOwnWork) this.#waiting.push(heard);
    else if (beginsWork && this.#prompted) {
      this.#waiting.push(heard);
      this.#onOwnWork();
    } else heard(nobody);
    this.#onHeard?.();
  }

  progress(progress: Progress): void {
    if (progress.kind === 'echo') return this.#listener?.echo(progress.firstText);
    this.#state = progress.kind;
    if (progress.kind !== 'idle') this.#failed = progress.kind === 'failed';
    this.#onHeard?.();
  }

  async during<Result>(listener: Listener, work: () => Promise<Result>): Promise<Result> {
    this.#prompted = true;
    this.#listener = listener;
    try {
      this.#pass(listener);
      return await work();
    } finally {
      this.#listener = undefined;
    }
  }

  /** Drops the work that waits, and refuses its requests. */
  dismiss(): void {
    this.#pass(nobody);
  }

  /** Resolves as a prompt would, once the agent's own work is over. `isBusy` says that a call is still open. */
  ownWorkEnded(isBusy: () => boolean, cancelled: AbortSignal): Promise<PromptResponse> {
    const { promise, resolve, reject } = Promise.withResolvers<PromptResponse>();
    const look = (isQuiet: boolean) => {
      if (this.#state === 'running') return;
      if (cancelled.aborted) resolve({ stopReason: 'cancelled' });
      else if (this.#state !== 'idle' && (!isQuiet || isBusy())) quiet.refresh();
      else if (this.#failed) reject(failure(t('The agent’s model failed. Its last message says why.')));
      else resolve({ stopReason: 'end_turn' });
    };
    const quiet = setTimeout(look, quietMs, true);
    const heard = (this.#onHeard = () => look(false));
    cancelled.addEventListener('abort', heard);
    heard();
    return promise.finally(() => {
      clearTimeout(quiet);
      this.#onHeard = undefined;
      cancelled.removeEventListener('abort', heard);
    });
  }

  #pass(listener: Listener): void {
    for (const heard of this.#waiting.splice(0)) heard(listener);
  }
}
