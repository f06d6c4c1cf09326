import type { McpCapabilities, McpServer } from '@agentclientprotocol/sdk';
import type { Environment } from '../../checkout/environment.ts';
import type { NamedServer } from '../../tools/mcp/config.ts';

/** The user's MCP servers, for an agent to start by itself, and the names of those that it can't. */
export function serversFor(
  servers: NamedServer[],
  capabilities: McpCapabilities | undefined,
): { given: McpServer[]; leftOut: string[] } {
  const takes = ({ config }: NamedServer) => config.type === 'stdio' || capabilities?.[config.type] === true;
  return {
    given: servers.filter(takes).map(describe),
    leftOut: servers.filter((server) => !takes(server)).map(({ name }) => name),
  };
}

/** What the servers were given, named so that `withoutSecrets` masks their keys in the agent's error output. */
export function secretsOf(servers: NamedServer[]): Environment {
  const entries = servers.flatMap(({ name, config }) =>
    config.type === 'stdio'
      ? Object.entries(config.env).map(([variable, value]) => [`${name} ${variable}`, value] as const)
      : Object.entries(config.headers).map(
          ([header, value]) => [`${name} ${header} key`, value.replace(/^(Bearer|Basic) /i, '')] as const,
        ),
  );
  return Object.fromEntries(entries);
}

function describe({ name, config }: NamedServer): McpServer {
  if (config.type !== 'stdio')
    return { type: config.type, name, url: config.url, headers: pairs(config.headers) };
  const { command, args, cwd } = config;
  const env = pairs(config.env);
  if (process.platform === 'win32') return { name, command, args, env };
  // The protocol has no field for a server's folder, and an agent would start it in the workspace.
  return { name, command: '/bin/sh', args: ['-c', 'cd "$0" && exec "$@"', cwd, command, ...args], env };
}

function pairs(values: Record<string, string | undefined>): { name: string; value: string }[] {
  return Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : { name, value }));
}
