import { t } from '@vscode/l10n';
import type { ToolHost } from '../host.ts';
import type { Tool } from '../tool.ts';
import type { NamedServer } from './config.ts';
import { readDefinitions } from './definitions.ts';
import type { McpHost } from './host.ts';
import { Server } from './server.ts';

/** The window's MCP servers. Each use brings them in line with the setting and the repository's files. */
export class McpServers {
  readonly #host: ToolHost;
  readonly #mcpHost: McpHost;
  /** By their whole definition, so that an edited entry is another server. */
  #servers = new Map<string, Server>();
  readonly #listeners = new Set<() => void>();
  /** What the user has been told in this window, so that it is said once. */
  readonly #told = new Set<string>();
  #disposed = false;

  constructor(host: ToolHost, mcpHost: McpHost) {
    this.#host = host;
    this.#mcpHost = mcpHost;
  }

  /** Starts and stops nothing but those that are no longer defined. */
  list(): Server[] {
    if (this.#disposed) return [];
    const { definitions, faults } = readDefinitions(this.#host);
    for (const fault of faults) if (this.#isNews(fault)) this.#host.editor.warn(fault);
    const earlier = this.#servers;
    this.#servers = new Map(
      definitions.map((definition) => {
        const key = JSON.stringify(definition);
        return [
          key,
          earlier.get(key) ?? new Server(definition, this.#host, this.#mcpHost, () => this.#changed()),
        ];
      }),
    );
    for (const [key, server] of earlier) if (!this.#servers.has(key)) void server.retire();
    return [...this.#servers.values()];
  }

  /** For a turn: the tools of those that are up. `note` is told of each that the turn will be without. */
  async tools(note?: (text: string) => void): Promise<Tool[]> {
    const servers = this.list();
    await Promise.all(servers.map((server) => server.sync()));
    this.#offer();
    for (const { name, state, isPromising } of servers) {
      // One that keeps failing has had its warning.
      if (state === 'starting' && isPromising)
        note?.(t('The MCP server "{0}" is still starting, so this turn is without its tools.', name));
    }
    return servers.flatMap((server) => server.tools);
  }

  /** For an outside agent: those that may run. */
  async configs(): Promise<NamedServer[]> {
    const servers = this.list();
    const configs = await Promise.all(servers.map((server) => server.config()));
    this.#offer();
    return servers.flatMap(({ name }, index) => (configs[index] ? { name, config: configs[index] } : []));
  }

  /** While a listener is set the user is looking at the servers, and needs no notification. Returns its removal. */
  watch(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async dispose(): Promise<void> {
    this.#disposed = true;
    await Promise.all(Array.from(this.#servers.values(), (server) => server.retire()));
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
    this.#offer();
  }

  #offer(): void {
    if (this.#disposed) return;
    for (const [key, { state }] of this.#servers)
      if (state === 'running') this.#told.delete(`sign-in ${key}`);
    for (const need of ['approval', 'input', 'sign-in'] as const) {
      const names = [...this.#servers]
        .filter(([key, { state }]) => state === need && this.#isNews(`${need} ${key}`))
        .map(([, { name }]) => name);
      if (names.length > 0 && this.#listeners.size === 0) this.#mcpHost.offer(need, names);
    }
  }

  #isNews(what: string): boolean {
    return !this.#told.has(what) && Boolean(this.#told.add(what));
  }
}
