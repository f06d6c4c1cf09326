import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type * as vscode from 'vscode';

export type HostFunction<Args extends unknown[], Result> = (
  api: typeof vscode,
  ...args: Args
) => Result | PromiseLike<Result>;

/** The test's end of the connection to the extension in ./driver. */
export class Driver {
  readonly #socket: Socket;
  readonly #pending = new Map<number, PromiseWithResolvers<never>>();
  #count = 0;

  constructor(socket: Socket) {
    this.#socket = socket;
    const lines = createInterface({ input: socket });
    lines.on('line', (line) => {
      const { id, value, error } = JSON.parse(line);
      if (error) this.#pending.get(id)?.reject(new Error(error));
      else this.#pending.get(id)?.resolve(value as never);
      this.#pending.delete(id);
    });
    lines.on('error', () => socket.destroy());
    socket.once('close', () => this.#pending.forEach(({ reject }) => reject(gone())));
  }

  evaluate<Args extends unknown[], Result>(fn: HostFunction<Args, Result>, ...args: Args): Promise<Result> {
    if (!this.#socket.writable) return Promise.reject(gone());
    const answer = Promise.withResolvers<never>();
    const id = ++this.#count;
    this.#pending.set(id, answer);
    this.#socket.write(`${JSON.stringify({ id, source: String(fn), args })}\n`);
    return answer.promise;
  }
}

const gone = () => new Error('The extension host has gone');
