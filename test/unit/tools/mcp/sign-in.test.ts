import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { McpServers } from '../../../../src/tools/mcp/servers.ts';
import { startProtectedServer } from '../../../support/mcp-sign-in.ts';
import { until } from '../../../support/until.ts';
import { openToolbox } from '../kit.ts';

describe('signing in to an MCP server', () => {
  let remote;
  let tools;
  let server;
  const browser = { reach: async (url) => url, open: async (url) => (await fetch(url)).ok };
  const signIn = (using = browser, signal = new AbortController().signal) => server.signIn(using, signal);
  const reaches = (state) => until(() => assert.equal(server.state, state));
  const refreshes = () => remote.requests.filter(({ form }) => form.grant_type === 'refresh_token').length;
  const whoami = async () => (await tools.call('mcp__remote__whoami', {})).text;

  async function define(more) {
    tools.state.mcpServers = { remote: { url: remote.url, headers: { 'X-Key': 'dummy' }, ...more } };
    [server] = tools.mcp.list();
    await server.sync();
    await reaches('sign-in');
  }

  async function signedIn() {
    await signIn();
    await reaches('running');
    await tools.toolbox.specs();
  }

  beforeEach(async () => {
    remote = await startProtectedServer();
    tools = openToolbox();
    await define();
  });
  afterEach(async () => {
    await tools.dispose();
    remote.close();
  });

  it('waits for the user, then keeps the token as a secret, for other windows too', async () => {
    assert.deepEqual(
      [tools.state.offers, tools.state.warnings, remote.requests],
      [['sign-in: remote'], [], []],
    );
    await signedIn();
    assert.equal(await whoami(), 'read');
    const [token] = remote.tokens.keys();
    assert.ok([...tools.state.secrets.values()].join().includes(token));
    assert.ok(!tools.state.log.join().includes(token));
    assert.ok(remote.requests.every(({ headers }) => !headers['x-key']));

    const other = new McpServers(tools.workspace, tools.workspace.mcp);
    await until(async () => (await other.tools()).length === 1).finally(() => other.dispose());
  });

  it('refreshes an expired token once for calls that meet it together', async () => {
    await signedIn();
    for (const round of [1, 2]) {
      remote.tokens.clear();
      assert.deepEqual([await Promise.all([whoami(), whoami()]), refreshes()], [['read', 'read'], round]);
    }
  });

  it('asks again when the refresh is refused', async () => {
    await signedIn();
    remote.tokens.clear();
    remote.refreshTokens.clear();
    assert.match(await whoami(), /did not run: the user must sign in/);
    assert.deepEqual([server.state, tools.state.offers.length], ['sign-in', 2]);
    await signedIn();
    assert.equal(await whoami(), 'read');
  });

  it('asks again, for both scopes, when a call needs another', async () => {
    await signedIn();
    remote.scope = 'write';
    assert.match(await whoami(), /must sign in/);
    await tools.toolbox.specs();
    await signedIn();
    assert.equal(await whoami(), 'read write');
  });

  it('forgets the token on signing out, and never sends it to another address', async () => {
    await signedIn();
    await define({ url: `${remote.url}?other` });
    tools.state.mcpServers.remote.url = remote.url;
    await until(async () => (await tools.mcp.tools()).length === 1);
    [server] = tools.mcp.list();
    await server.signOut();
    await reaches('sign-in');
    assert.equal(tools.state.secrets.size, 0);
  });

  it('uses a client that the user has registered', async () => {
    const probe = createServer();
    await once(probe.listen(0, '127.0.0.1'), 'listening');
    const callbackPort = probe.address().port;
    await once(probe.close(), 'close');
    remote.clients.set('mine', { redirect_uris: [`http://127.0.0.1:${callbackPort}/callback`] });
    await define({ oauth: { clientId: 'mine', callbackPort } });
    await signedIn();
    assert.deepEqual([await whoami(), remote.clients.size], ['read', 1]);
  });

  it('stores nothing if it is refused or cancelled, and ignores an answer with another state', async () => {
    remote.denies = true;
    await assert.rejects(signIn(), /refused \(access_denied\)/);
    const cancel = new AbortController();
    let callback;
    const open = async (url) => {
      callback = new URL(url).searchParams.get('redirect_uri');
      assert.equal((await fetch(`${callback}?code=a&state=b`)).status, 404);
      cancel.abort();
      return true;
    };
    await assert.rejects(signIn({ ...browser, open }, cancel.signal), { name: 'AbortError' });
    await assert.rejects(fetch(callback));
    assert.deepEqual([server.state, tools.state.secrets.size], ['sign-in', 0]);
  });
});
