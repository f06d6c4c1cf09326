/** What a server can be waiting for the user to do. */
export type Need = 'approval' | 'input' | 'sign-in';

export interface Secrets {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
  delete(key: string): PromiseLike<void>;
}

/** What the MCP servers need from the editor, beyond what every tool does. */
export interface McpHost {
  secrets: Secrets;
  /** The names of the servers that the user has switched off in this workspace. */
  switchedOff(): string[];
  setSwitchedOff(names: string[]): Promise<void>;
  /** Tells the user that these servers wait for them. Nothing waits for the answer. */
  offer(need: Need, names: string[]): void;
}

/** The user's browser, which may be on another machine. */
export interface Browser {
  /** The address at which it reaches this loopback address of ours. */
  reach(url: string): Promise<string>;
  /** False if the user declined. */
  open(url: string): Promise<boolean>;
}

/** Where a repository can define servers, in each of its folders. */
export const repositoryFiles = ['.vscode/mcp.json', '.mcp.json'];
