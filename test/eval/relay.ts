import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';

const passedOn = ['content-type', 'content-length', 'content-encoding', 'anthropic-beta', 'user-agent'];

/**
 * Passes requests from loopback on to `baseUrl`, adding `headers`. An agent in another process thus never
 * has the key, and each of its requests can be held or refused.
 */
export async function startRelay(
  baseUrl: string,
  headers: Record<string, string>,
  beforeRequest: () => Promise<boolean>,
) {
  const address = new URL(baseUrl);
  const server = http.createServer(async (request, response) => {
    if (!(await beforeRequest())) return void response.writeHead(400).end('The eval has ended this task.');
    const own = Object.entries(request.headers).filter(([name]) => passedOn.includes(name));
    const onward = (address.protocol === 'https:' ? https : http).request(address, {
      method: request.method,
      path: request.url,
      headers: { ...Object.fromEntries(own), ...headers },
    });
    response.once('close', () => onward.destroy());
    try {
      const [[answer]] = await Promise.all([once(onward, 'response'), pipeline(request, onward)]);
      await pipeline(answer, response.writeHead(answer.statusCode, answer.headers));
    } catch (error) {
      if (!response.headersSent) response.writeHead(502).end(String(error));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    baseUrl: `http://127.0.0.1:${port}${address.pathname.replace(/\/$/, '')}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
