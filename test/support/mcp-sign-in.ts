import assert from 'node:assert/strict';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * An MCP server on loopback with one tool, `whoami`, and its authorisation server on another port. That takes
 * any registration and signs anyone in at once, but is strict about PKCE, redirects and refresh tokens.
 */
export async function startProtectedServer({ pageHost = '127.0.0.1' } = {}) {
  const clients = new Map();
  const codes = new Map();
  const refreshTokens = new Map();
  const state = {
    /** Each valid access token's scope. */
    tokens: new Map(),
    refreshTokens,
    clients,
    /** The scope that a call needs. */
    scope: 'read',
    denies: false,
    /** What the authorisation server was sent. */
    requests: [],
  };

  function issue(scope) {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    state.tokens.set(access_token, scope);
    refreshTokens.set(refresh_token, scope);
    return [200, { access_token, refresh_token, scope, token_type: 'Bearer' }];
  }

  const authority = await serve(({ pathname, searchParams }, body, headers) => {
    const { issuer } = authority;
    const form = Object.fromEntries(pathname === '/token' ? new URLSearchParams(body) : searchParams);
    state.requests.push({ pathname, form, headers });
    if (pathname === '/.well-known/oauth-authorization-server') {
      const endpoints = {
        authorization_endpoint: `${issuer.replace('127.0.0.1', pageHost)}/authorization`,
        token_endpoint: `${issuer}/token`,
        registration_endpoint: `${issuer}/registration`,
      };
      const supported = { response_types_supported: ['code'], code_challenge_methods_supported: ['S256'] };
      return [200, { issuer, ...endpoints, ...supported }];
    }
    if (pathname === '/registration') {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      clients.set(client.client_id, client);
      return [201, client];
    }
    if (pathname === '/authorization') {
      assert.ok(clients.get(form.client_id).redirect_uris.includes(form.redirect_uri));
      const code = randomUUID();
      codes.set(code, form);
      const answer = new URLSearchParams({
        state: form.state,
        ...(state.denies ? { error: 'access_denied' } : { code }),
      });
      return [302, {}, { location: `${form.redirect_uri}?${answer}` }];
    }
    if (pathname !== '/token') return [404, {}];
    const scope = refreshTokens.get(form.refresh_token);
    if (refreshTokens.delete(form.refresh_token)) return issue(scope);
    const asked = codes.get(form.code);
    const isValid =
      codes.delete(form.code) &&
      asked.redirect_uri === form.redirect_uri &&
      asked.code_challenge === hash('sha256', form.code_verifier, 'base64url');
    return isValid ? issue(asked.scope) : [400, { error: 'invalid_grant' }];
  });

  const resource = await serve(({ pathname }, body, headers) => {
    const url = `${resource.issuer}/mcp`;
    if (pathname === '/metadata') return [200, { resource: url, authorization_servers: [authority.issuer] }];
    if (!body) return [405, {}];
    const { id, method, params } = JSON.parse(body);
    const needed = method === 'tools/call' ? state.scope : 'read';
    const challenge = `Bearer resource_metadata="${resource.issuer}/metadata", scope="${needed}"`;
    const scope = state.tokens.get(headers.authorization?.replace('Bearer ', ''));
    if (!scope) return [401, {}, { 'www-authenticate': challenge }];
    if (!scope.split(' ').includes(needed))
      return [403, {}, { 'www-authenticate': `${challenge}, error="insufficient_scope"` }];
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        serverInfo: { name: 'protected', version: '1' },
        capabilities: { tools: {} },
      },
      'tools/list': {
        tools: [{ name: 'whoami', description: 'Says what you may do', inputSchema: { type: 'object' } }],
      },
      'tools/call': { content: [{ type: 'text', text: scope }] },
    }[method];
    return id === undefined ? [202, {}] : [200, { jsonrpc: '2.0', id, result }];
  });

  return Object.assign(state, {
    url: `${resource.issuer}/mcp`,
    issuer: authority.issuer,
    close: () => [authority, resource].forEach(({ server }) => server.close().closeAllConnections()),
  });
}

async function serve(answer) {
  const server = createServer(async (request, response) => {
    const [status, json, headers] = answer(
      new URL(request.url, 'http://127.0.0.1'),
      await text(request),
      request.headers,
    );
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, issuer: `http://127.0.0.1:${server.address().port}` };
}
