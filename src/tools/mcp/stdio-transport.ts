import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import {
  keepLastWords,
  type ProcessOptions,
  type StartedProcess,
  startProcess,
} from '../../checkout/process.ts';

/** The library's own transport ends only the process that it started, which for `npx` is not the server. */
export class StdioTransport implements Transport {
  onclose?: Transport['onclose'];
  onerror?: Transport['onerror'];
  onmessage?: Transport['onmessage'];
  lastWords = () => '';
  readonly #start: () => StartedProcess;
  #process: StartedProcess | undefined;

  constructor({ command, args, ...options }: { command: string; args: string[] } & ProcessOptions) {
    this.#start = () => {
      const started = startProcess(command, args, options);
      this.lastWords = keepLastWords(started, options.env);
      return started;
    };
  }

  start(): Promise<void> {
    const { child, exited, end } = (this.#process = this.#start());
    const buffer = new ReadBuffer();
    child.stdout.on('data', (chunk: Buffer) => {
      try {
        buffer.append(chunk);
      } catch {
        // A message past the library's size limit. The rest of the stream can't be read.
        void end();
      }
      this.#deliver(buffer);
    });
    void exited.then(() => this.onclose?.());
    return new Promise((resolve, reject) => child.once('spawn', resolve).once('error', reject));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#process?.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.#process?.child.stdin.end();
    await this.#process?.end();
  }

  #deliver(buffer: ReadBuffer): void {
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (error) {
        this.onerror?.(error as Error);
      }
    }
  }
}
