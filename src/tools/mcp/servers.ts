import { setTimeout } from 'node:timers/promises';
import type { ToolHost } from '../host.ts';
import type { Tool } from '../tool.ts';
import type { Server } from './server.ts';

interface Started {
  server: Promise<Server>;
  /** Its first attempt to connect is over, or has had its moment. */
  ready: Promise<void>;
}

/** How long after a server's first start a turn still waits for it. */
const graceMs = 2000;

/** The window's MCP servers. Each `tools()` brings them in line with the setting, and gives those that are up. */
export function createMcp(host: ToolHost): { tools(): Promise<Tool[]>; dispose(): Promise<void> } {
  /** By name and entry, so that an edited entry is another server. */
  const started = new Map<string, Started>();
  let disposed = false;

  function start(name: string, entry: unknown): Started {
    const server = import('./server.ts').then(({ Server }) => new Server(name, entry, host));
    const connected = server.then((loaded) => loaded.connect());
    return { server, ready: Promise.race([connected, setTimeout(graceMs, undefined, { ref: false })]) };
  }

  async function stop(key: string, { server }: Started): Promise<void> {
    started.delete(key);
    await (await server).close();
  }

  return {
    async tools() {
      const entries = host.policy.trusted() && !disposed ? Object.entries(host.policy.mcpServers()) : [];
      const wanted = new Map(entries.map((entry) => [JSON.stringify(entry), entry]));
      for (const [key, running] of started) if (!wanted.has(key)) void stop(key, running);
      const lists = Array.from(wanted, async ([key, [name, entry]]) => {
        const running = started.get(key) ?? start(name, entry);
        started.set(key, running);
        await running.ready;
        const server = await running.server;
        if (started.get(key) === running) void server.connect();
        return server.tools;
      });
      return (await Promise.all(lists)).flat();
    },
    async dispose() {
      disposed = true;
      await Promise.all(Array.from(started, ([key, running]) => stop(key, running)));
    },
  };
}
