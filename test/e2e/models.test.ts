import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { PNG } from 'pngjs';
import { scratchFolder } from '../../scripts/paths.ts';
import { launchWorkbench } from '../support/launch.ts';
import { model, workbench } from '../support/shared-workbench.ts';
import { until } from '../support/until.ts';
import { chatReply, endpointAt, useServers } from '../unit/models/requests.ts';

const setting = (window, key) =>
  window.evaluate((vscode, key) => vscode.workspace.getConfiguration('tiller').get(key), key);
const modelIs = (window, id) => until(async () => assert.equal(await setting(window, 'model'), id));
const button = (window, name) => window.panel.getByRole('button', { name }).first();
const sees = (window, text) => window.panel.getByText(text).first().waitFor();

async function type({ page }, asked, text) {
  const box = page.locator('.quick-input-widget', { hasText: asked });
  await box.locator('.quick-input-box input').fill(text);
  await page.keyboard.press('Enter');
}

async function startWith(window, endpoints, id) {
  await window.setSettings({ 'tiller.endpoints': endpoints, 'tiller.model': id });
  await window.command('tiller.newSession');
  await window.expectTexts('user-message', []);
}

describe('models', () => {
  const serve = useServers();

  async function closedAddress() {
    const { url, server } = await serve(() => [500]);
    await once(server.close(), 'close');
    return url;
  }

  it('gets from nothing to a first reply on a custom endpoint, with a key', async () => {
    await startWith(workbench, [], '');
    await button(workbench, 'Your own endpoint').click();
    await workbench.pick('OpenAI Chat Completions');
    await type(workbench, 'base URL', model.baseUrl.replace('/v1', '/'));
    await type(workbench, 'needs no key', ' first-key ');
    await workbench.pick(/^m$/);
    await modelIs(workbench, '127.0.0.1/m');
    await workbench.send('Hello');
    const step = await model.next();
    step.reply('First reply');
    await workbench.expectTexts('assistant-message', ['First reply']);
    assert.equal(step.headers.authorization, 'Bearer first-key');
    assert.doesNotMatch(JSON.stringify(await setting(workbench, 'endpoints')), /first-key/);
  });

  it('finds a stopped Ollama, missing tools and a small context at set-up, and mends the context', async () => {
    const shown = {
      'chatty:1b': { capabilities: ['completion'] },
      'coder:7b': { capabilities: ['tools'] },
      'coder:7b-32k': { capabilities: ['tools'], parameters: 'num_ctx 32768' },
    };
    const ollama = await serve(({ url, body }) => {
      if (url === '/v1/chat/completions') return chatReply;
      const answers = {
        '/v1/models': { data: [{ id: 'chatty:1b' }, { id: 'coder:7b' }] },
        '/api/show': shown[body?.model],
        '/api/ps': { models: [{ name: 'coder:7b', context_length: 4096 }] },
      };
      return [200, answers[url] ?? {}];
    });
    const dialog = workbench.page.locator('.monaco-dialog-box');
    await startWith(workbench, [], '');
    await button(workbench, 'A model on this computer').click();
    await workbench.pick('Ollama');
    await type(workbench, 'base URL', await closedAddress());
    await type(workbench, 'Nothing answered at', ollama.url);
    await workbench.pick('chatty:1b');
    await dialog.filter({ hasText: 'can’t call tools' }).getByRole('button', { name: 'OK' }).click();
    await workbench.pick('coder:7b');
    await dialog
      .filter({ hasText: 'OLLAMA_CONTEXT_LENGTH' })
      .getByRole('button', { name: 'Make a Variant' })
      .click();
    await modelIs(workbench, 'ollama/coder:7b-32k');
    await workbench.send('Hello');
    await workbench.expectTexts('assistant-message', ['ok']);
    assert.equal(ollama.requests.at(-1).body.model, 'coder:7b-32k');
  });

  it('contacts an endpoint only once it is chosen, and lists the last choice first', async () => {
    const { url, requests } = await serve(({ url }) =>
      url === '/v1/models' ? [200, { data: [{ id: 'listed' }] }] : [404],
    );
    await startWith(
      workbench,
      [model.endpoint, { name: 'spare', api: 'openai-chat', baseUrl: url }],
      model.id,
    );
    const rows = workbench.page.locator('.quick-input-list .monaco-list-row');
    await workbench.palette('Tiller: Select Model');
    await rows.filter({ hasText: 'spare…' }).waitFor();
    assert.equal(requests.length, 0);
    await workbench.pick('spare…');
    await workbench.pick('listed');
    await modelIs(workbench, 'spare/listed');
    await workbench.palette('Tiller: Select Model');
    await rows.first().filter({ hasText: 'spare/listed' }).waitFor();
  });

  it('takes a provider’s key and lists its models from the catalogue', async () => {
    await startWith(workbench, [], '');
    await button(workbench, 'A provider, with your key').click();
    await type(workbench, 'Select Model', 'DeepSeek');
    await type(workbench, 'API key for DeepSeek', 'not-a-key');
    await workbench.page
      .locator('.quick-input-list .monaco-list-row', { hasText: 'per million tokens' })
      .first()
      .waitFor();
    await workbench.page.keyboard.press('Escape');
    await workbench.palette('Tiller: Set API Key');
    await type(workbench, 'Google Gemini', 'DeepSeek');
    await type(workbench, 'remove the stored key', '');
    await button(workbench, 'A provider, with your key').click();
    await type(workbench, 'Select Model', 'DeepSeek');
    await workbench.page.locator('.quick-input-widget', { hasText: 'API key for DeepSeek' }).waitFor();
  });

  it('changes an endpoint’s address and removes it, from the picker', async () => {
    const { url, requests } = await serve(() => chatReply);
    const faulty = { name: 'faulty' };
    await startWith(workbench, [endpointAt(await closedAddress()), faulty], 'e/m');
    const edit = async (action) => {
      await workbench.palette('Tiller: Select Model');
      await type(workbench, 'Select Model', 'Edit or remove');
      await workbench.page.locator('.quick-input-title', { hasText: 'Endpoints' }).waitFor();
      await workbench.pick('127.0.0.1');
      await workbench.pick(action);
    };
    await edit('Change Address');
    await type(workbench, 'base URL', url);
    await until(async () =>
      assert.deepEqual(await setting(workbench, 'endpoints'), [endpointAt(url), faulty]),
    );
    await workbench.send('Hello');
    await until(() => requests.length === 1);
    await edit('Remove Endpoint');
    await workbench.page
      .locator('.monaco-dialog-box')
      .getByRole('button', { name: 'Remove Endpoint' })
      .click();
    await modelIs(workbench, '');
    assert.deepEqual(await setting(workbench, 'endpoints'), [faulty]);
  });

  it('gets from nothing to a first reply on Bedrock', async () => {
    const server = await LLMock.create({ host: '127.0.0.1', port: 0 });
    server.on({ predicate: () => true }, { content: 'From the cloud' });
    try {
      await startWith(workbench, [], '');
      await button(workbench, 'A provider, with your key').click();
      await type(workbench, 'Select Model', 'Amazon Bedrock');
      await type(workbench, 'base URL', server.url);
      await type(workbench, 'API key for', 'not-a-key');
      await type(workbench, 'per million tokens', 'no such model');
      await type(workbench, 'Type its id', 'mine');
      await modelIs(workbench, 'bedrock/mine');
      await workbench.send('Hello');
      await workbench.expectTexts('assistant-message', ['From the cloud']);
    } finally {
      await server.stop();
    }
  });

  it('runs a call that is written as text, and scales the image that it reads', async () => {
    workbench.writeFile('wide.png', PNG.sync.write(new PNG({ width: 4000, height: 20 })));
    await workbench.send('Look');
    (await model.next()).reply(
      '<think>Hm.</think>Looking.\n<tool_call>{"name":"read_file","arguments":{"path":"wide.png"}}</tool_call>',
    );
    const step = await model.next();
    step.reply('Wide.');
    const [, base64] = /base64,([^"]+)/.exec(JSON.stringify(step.body));
    assert.equal(PNG.sync.read(Buffer.from(base64, 'base64')).width, 2000);
    await workbench.expectTexts('assistant-message', ['Looking.', 'Wide.']);
    assert.equal(await workbench.panel.getByText(/<think>|<tool_call>/).count(), 0);
  });

  it('names a bad key, and its button mends it', async () => {
    const { url, requests } = await serve(({ headers }) =>
      headers.authorization === 'Bearer good' ? chatReply : [401],
    );
    await startWith(workbench, [endpointAt(url)], 'e/m');
    await workbench.send('Hello');
    await sees(workbench, 'e needed an API key.');
    for (const key of ['bad', 'good']) {
      await workbench.panel.getByRole('button', { name: 'Set API Key' }).last().click();
      await type(workbench, `API key for ${url}`, key);
      // The box closes a moment before the key is stored.
      await until(async () => {
        await workbench.send('Again');
        await workbench.byId('running-status').waitFor({ state: 'hidden' });
        assert.equal(requests.at(-1).headers.authorization, `Bearer ${key}`);
      });
      await sees(workbench, key === 'bad' ? 'e did not accept the API key.' : /^ok$/);
    }
  });

  it('names an unknown model, and its button opens the picker', async () => {
    await workbench.send('Hello');
    (await model.next()).fail(404, { message: 'The model `m` does not exist' });
    await sees(workbench, 'scripted had no model named "m".');
    await button(workbench, /^Select Model$/i).click();
    await workbench.page.locator('.quick-input-widget', { hasText: 'scripted/m' }).waitFor();
  });

  it('says that a server is down, and its button opens the settings', async () => {
    const url = await closedAddress();
    await startWith(workbench, [endpointAt(url)], 'e/m');
    await workbench.send('Hello');
    await sees(workbench, `Nothing answered at ${url}`);
    await button(workbench, 'Open Settings').click();
    await workbench.page.locator('.settings-editor [data-key="tiller.agents"]').waitFor();
  });

  it('opens a page that has the setting for another agent', async () => {
    await workbench.palette('Tiller: Select Model');
    await type(workbench, 'Select Model', 'Another ACP');
    await workbench.page.locator('.settings-editor [data-key="tiller.agents"]').waitFor();
  });

  it('keeps one connection for the steps of a turn, and closes it on Stop', async () => {
    const { url, server, requests } = await serve((_seen, response) => {
      if (requests.length < 3) return chatReply;
      response.on('close', closed.resolve);
    });
    const closed = Promise.withResolvers();
    let connections = 0;
    server.on('connection', () => connections++);
    await startWith(workbench, [endpointAt(url)], 'e/m');
    for (const text of ['One', 'Two', 'Three']) await workbench.send(text);
    await until(() => requests.length === 3);
    await workbench.byId('stop').click();
    await closed.promise;
    assert.equal(connections, 1);
  });

  describe('in a new editor', () => {
    let window;
    before(async function () {
      this.timeout(120_000);
      window = await launchWorkbench({ panel: false });
    });
    after(() => window?.close());

    it('ticks the walkthrough’s step once there is a model, even if that came first', async () => {
      await window.api('createSession');
      await window.setSettings(model.settings);
      const step = window.page.locator('.getting-started-step', { hasText: 'Choose a model' });
      await until(async () => {
        await window.command('workbench.action.openWalkthrough', 'tiller.tiller#getStarted');
        await step.waitFor({ timeout: 1000 });
      });
      await step.locator('.codicon.complete').waitFor();
      await window.command('workbench.action.closeActiveEditor');
    });

    it('says that a remote ignores an agent in User settings, and copies it over', async function () {
      if (window.profile.editor.kind !== 'code-server') this.skip();
      const agents = [{ name: 'mine', command: 'mine' }];
      const warning = window.page.locator('.notification-toast', {
        hasText: 'tiller.agents can’t be set in User settings',
      });
      await window.command('workbench.action.openSettingsJson');
      await until(() => window.evaluate((vscode) => !!vscode.window.activeTextEditor));
      await window.evaluate(async (vscode, agents) => {
        const editor = vscode.window.activeTextEditor;
        await editor.edit((edit) => edit.insert(new vscode.Position(0, 1), `"tiller.agents": ${agents},`));
      }, JSON.stringify(agents));
      await window.page.keyboard.press('ControlOrMeta+s');
      await warning.getByRole('button', { name: 'Open Remote Settings' }).waitFor();
      assert.deepEqual(await setting(window, 'agents'), []);
      await window.reloadWindow({ panel: false });
      await warning.getByRole('button', { name: 'Copy to Remote Settings' }).click();
      const remote = join(window.profile.folder, 'data/Machine/settings.json');
      await until(() => assert.deepEqual(JSON.parse(readFileSync(remote, 'utf8'))['tiller.agents'], agents));
    });
  });

  describe('in an editor with a model provider and a private certificate authority', () => {
    const folder = scratchFolder('certificates');
    let window;

    function certificate(name) {
      const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.pem`)];
      const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
      execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
      return { key: readFileSync(key), cert: readFileSync(cert) };
    }

    let trusted;
    before(async function () {
      // Only on Linux can a test name the system's certificates, and listen on a second loopback address.
      if (process.platform !== 'linux') this.skip();
      this.timeout(120_000);
      trusted = certificate('trusted');
      window = await launchWorkbench({
        extensions: ['model-provider'],
        settings: { 'http.systemCertificatesNode': true },
        env: { SSL_CERT_FILE: join(folder, 'trusted.pem') },
      });
    });
    after(() => window?.close());

    it('gets from nothing to a first reply on the editor’s models', async () => {
      await button(window, /The editor.s models/).click();
      await window.page.locator('.quick-input-widget', { hasText: 'Scripted with tools' }).waitFor();
      assert.equal(await window.page.getByText('Scripted without tools').count(), 0);
      await window.pick('Scripted with tools');
      await modelIs(window, 'editor/scripted/tools');
      await window.send('Hello');
      await window.expectTexts('assistant-message', ['A reply from the editor.']);
    });

    it('trusts that authority and no other', async () => {
      for (const [identity, outcome] of [
        [trusted, /^ok$/],
        [certificate('other'), 'was not trusted'],
      ]) {
        const server = https.createServer(identity, (request, response) =>
          request.resume().on('end', () => response.end(chatReply[1])),
        );
        await once(server.listen(0, '127.0.0.1'), 'listening');
        try {
          await startWith(window, [endpointAt(`https://127.0.0.1:${server.address().port}`)], 'e/m');
          await window.send('Hello');
          await sees(window, outcome);
        } finally {
          server.close().closeAllConnections();
        }
      }
    });

    it('goes through the editor’s proxy, but not for a host that is excepted', async () => {
      // The editor never uses a proxy for 127.0.0.1.
      const [proxy, target] = [await serve(() => chatReply), await serve(() => chatReply, '127.0.0.2')];
      await window.setSettings({ 'http.proxy': proxy.url });
      await startWith(window, [endpointAt(target.url)], 'e/m');
      await window.send('Hello');
      await window.expectTexts('assistant-message', ['ok']);
      await window.setSettings({ 'http.noProxy': ['127.0.0.2'] });
      await window.send('Again');
      await window.expectTexts('assistant-message', ['ok', 'ok']);
      assert.deepEqual(
        proxy.requests.map(({ url }) => url),
        [`${target.url}/v1/chat/completions`],
      );
      assert.equal(target.requests.length, 1);
    });
  });
});
