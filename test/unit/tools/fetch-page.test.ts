import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { openToolbox } from './kit.ts';

describe('fetch_page', () => {
  let tools;
  const servers = [];
  beforeEach(() => (tools = openToolbox()));
  afterEach(async () => {
    for (const server of servers.splice(0)) server.close().closeAllConnections();
    await tools.dispose();
  });

  async function serve(handler) {
    const server = createServer(handler).listen(0, '127.0.0.1');
    servers.push(server);
    await once(server, 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  }
  const page = (type, body, status = 200) =>
    serve((_request, response) => response.writeHead(status, { 'content-type': type }).end(body));
  const fetchPage = (url, args, context) => tools.call('fetch_page', { url, ...args }, context);

  it('asks in every mode but full, and contacts nothing before it runs', async () => {
    let requests = 0;
    const url = await serve((_request, response) => response.end(String(++requests)));
    const prepared = await tools.prepare('fetch_page', { url: `${url}/a?b` });
    const kinds = ['plan', 'ask', 'edit', 'full'].map((mode) => prepared.permission(mode).kind);
    assert.deepEqual(kinds, ['ask', 'ask', 'ask', 'allow']);
    assert.equal(prepared.permission('edit').card.detail, `${url}/a?b`);
    assert.equal((await fetchPage(url)).text, '1');
  });

  it('reduces HTML to its text, code and links', async () => {
    const url = await page(
      'text/html',
      `<style>p{}</style><nav>Menu</nav><h1>Guide</h1><script>run()</script><p>a &lt; b, <a href="next">more</a>
       <pre>if (a)\n  b();</pre><table><tr><th>Key<th>Use<tr><td>x<td>y</table>`,
    );
    const { text } = await fetchPage(`${url}/docs/`);
    assert.equal(
      text.replace(/ +$/gm, ''),
      `Guide\n\na < b, more [${url}/docs/next]\n\nif (a)\n  b();\n\nKey | Use |\nx | y |`,
    );
  });

  it('decodes the character set that the server names', async () => {
    const url = await page('text/plain; charset=Shift_JIS', Buffer.from([0x93, 0xfa, 0x96, 0x7b]));
    assert.equal((await fetchPage(url)).text, '日本');
  });

  it('follows a redirect within the origin, and only reports one to another', async () => {
    let reached = false;
    const other = await serve((_request, response) => response.end(String((reached = true))));
    const locations = { '/old': '/new', '/away': `${other}/x`, '/loop': '/loop' };
    const url = await serve(({ url: path }, response) =>
      locations[path] ? response.writeHead(302, { location: locations[path] }).end() : response.end(path),
    );
    assert.equal((await fetchPage(`${url}/old`)).text, '/new');
    assert.ok((await fetchPage(`${url}/away`)).text.endsWith(`not fetched: ${other}/x`));
    assert.equal(reached, false);
    assert.match((await fetchPage(`${url}/loop`)).text, /more than 5 times/);
  });

  it('reads an endless page only so far, a part at a time', async () => {
    const url = await serve((_request, response) => {
      const more = () => response.write('x'.repeat(100_000));
      response.on('drain', more);
      more();
    });
    assert.match((await fetchPage(url)).text, /^x{30000}\n\[2970000 more characters: use offset 30000\]$/);
    assert.match((await fetchPage(url, { offset: 2_999_999 })).text, /^x\n\[Only the first/);
  });

  it('reads deep HTML, and gives up on a hopeless nest without blocking the editor', async () => {
    const url = await page('text/html', `<p>start</p>${'<div>'.repeat(20_000)}`);
    assert.match((await fetchPage(url)).text, /^start/);
    const hopeless = await page('text/html', '<div>'.repeat(600_000));
    const before = performance.eventLoopUtilization();
    assert.match((await fetchPage(hopeless)).text, /too complex/);
    const { active, idle } = performance.eventLoopUtilization(before);
    assert.ok(active < idle, 'The host’s thread did the waiting, not the work.');
  }).timeout(30_000);

  it('names what went wrong', async () => {
    assert.deepEqual(await fetchPage(await page('text/plain', 'Gone', 404)), {
      status: 'failed',
      text: 'HTTP 404\nGone',
    });
    assert.match((await fetchPage(await page('application/pdf', '%PDF'))).text, /application\/pdf, not text/);
    assert.match((await fetchPage(await serve(({ socket }) => socket.destroy()))).text, /other side closed/);
    assert.match((await fetchPage('a.txt')).text, /must start with http/);
    assert.match((await fetchPage('data:text/plain,a')).text, /must start with http/);
  });

  it('ends on Stop', async () => {
    const stop = new AbortController();
    const url = await serve(() => stop.abort());
    assert.equal((await fetchPage(url, {}, { signal: stop.signal })).status, 'interrupted');
  });
});
