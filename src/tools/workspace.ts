export interface Folder {
  name: string;
  /** Absolute. */
  path: string;
}

/** A file that has unsaved changes in an editor. */
export interface UnsavedBuffer {
  text: string;
  /** Leaves the buffer unsaved. False, with nothing changed, if it no longer holds `text`. */
  replace(text: string): Promise<boolean>;
}

export interface Diagnostic {
  /** Absolute. */
  path: string;
  /** From 1. */
  line: number;
  severity: 'error' | 'warning';
  message: string;
}

/** What an "always allow" covers: a command prefix, an MCP tool or a workspace's check command. */
export type AllowedKind = 'command' | 'tool' | 'check';

/** What tools need from the editor. Every answer is the current one, so ask at each use. */
export interface Workspace {
  /** Empty when no folder is open. Relative paths and commands start in the first. */
  folders(): readonly Folder[];
  trusted(): boolean;
  /** Where the user keeps skills for every project. They need not exist. */
  userSkillFolders(): string[];
  /** The path of the ripgrep program. */
  readonly ripgrep: string;
  /** The editor's name for the encoding of a file that has no byte order mark, such as `utf8` or `shiftjis`. */
  encoding(path: string): string;
  /** `realPath` has its links resolved. */
  unsavedBuffer(realPath: string): UnsavedBuffer | undefined;
  /** The real paths of all such buffers. */
  unsavedPaths(): string[];
  /** Runs `write`, which changes these files, and returns the diagnostics that it caused. */
  diagnosticsCausedBy(
    paths: string[],
    write: () => Promise<void>,
    signal: AbortSignal,
  ): Promise<Diagnostic[]>;

  /** Command prefixes that run unasked: the setting's, and this workspace's "always allow". */
  allowedCommands(): string[];
  alwaysAllowed(kind: AllowedKind): string[];
  /** Keeps an "always allow" for this workspace, outside the repository. */
  allowAlways(kind: AllowedKind, values: string[]): Promise<void>;
  commandTimeoutSeconds(): number;
  /** The setting as the user wrote it, not yet validated. */
  mcpServers(): Record<string, unknown>;

  /** Shows the user a translated sentence, and logs it. */
  warn(message: string): void;
  /** Writes to Tiller's output channel. */
  log(message: string): void;
}
