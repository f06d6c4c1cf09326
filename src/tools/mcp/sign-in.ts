// OAuth for a server over HTTP. The library does the protocol; this keeps its tokens and takes the browser's answer.
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  auth,
  type AuthProvider,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import type { HttpConfig } from './config.ts';
import type { Browser, Secrets } from './host.ts';

interface Stored {
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

/** One server's sign-in. By itself it only refreshes a token: a browser opens when the user asks. */
export class SignIn implements AuthProvider {
  readonly #config: HttpConfig;
  readonly #secrets: Secrets;
  readonly #key: string;
  #stored: Stored | undefined;
  /** What the server said when it last refused. */
  #challenge: { resourceMetadataUrl?: URL; scope?: string } = {};
  #refreshing: Promise<void> | undefined;

  constructor(config: HttpConfig, secrets: Secrets) {
    this.#config = config;
    this.#secrets = secrets;
    // A token goes only to the address that it was issued for.
    this.#key = `mcp/oauth/${hash('sha256', JSON.stringify([config.url, config.oauth.clientId]))}`;
  }

  get isSignedIn(): boolean {
    return this.#stored?.tokens !== undefined;
  }

  async token(): Promise<string | undefined> {
    return (this.#stored ?? (await this.#load())).tokens?.access_token;
  }

  /** A refresh token may work only once, so requests that are refused together share one refresh. */
  onUnauthorized({ response }: { response: Response }): Promise<void> {
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
    this.challenged(resourceMetadataUrl, scope);
    return (this.#refreshing ??= this.#refresh().finally(() => (this.#refreshing = undefined)));
  }

  challenged(resourceMetadataUrl: URL | undefined, scope: string | undefined): void {
    const wanted = scope && computeScopeUnion(this.#stored?.tokens?.scope, scope);
    this.#challenge = { resourceMetadataUrl, scope: wanted };
  }

  async inBrowser(browser: Browser, signal: AbortSignal): Promise<void> {
    const state = randomUUID();
    const callback = await listenForCallback(this.#config.oauth.callbackPort ?? 0, state, signal);
    try {
      // A new registration each time, since it names the callback's port. It is kept only if all goes well.
      const fresh: Stored = {};
      const provider = this.#provider(fresh, await browser.reach(callback.url), state, async (url) => {
        if (!['http:', 'https:'].includes(url.protocol) || !(await browser.open(url.href)))
          throw new Error(t('The sign-in page was not opened.'));
      });
      const options = { serverUrl: this.#config.url, ...this.#challenge };
      await auth(provider, options);
      const answer = await callback.answer();
      const authorizationCode = answer.get('code');
      if (!authorizationCode)
        throw new Error(t('The sign-in was refused ({0}).', answer.get('error')?.slice(0, 100) ?? ''));
      await auth(provider, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined });
      if (!fresh.tokens) throw new UnauthorizedError();
      await this.#save(fresh);
    } finally {
      callback.close();
    }
  }

  async forget(): Promise<void> {
    this.#stored = {};
    await this.#secrets.delete(this.#key);
  }

  async #refresh(): Promise<void> {
    const refused = this.#stored?.tokens?.access_token;
    const stored = await this.#load();
    // Another window has signed in, or refreshed it.
    if (stored.tokens && stored.tokens.access_token !== refused) return;
    if (!stored.tokens?.refresh_token) throw new UnauthorizedError();
    const next = { ...stored };
    const provider = this.#provider(next, 'http://127.0.0.1/callback', '', async () => {});
    const result = await auth(provider, { serverUrl: this.#config.url, ...this.#challenge });
    if (result !== 'AUTHORIZED') throw new UnauthorizedError();
    await this.#save(next);
  }

  /** The library reads and updates `stored`. */
  #provider(
    stored: Stored,
    redirectUrl: string,
    state: string,
    open: (url: URL) => Promise<void>,
  ): OAuthClientProvider {
    const { clientId, clientSecret } = this.#config.oauth;
    let verifier = '';
    let discovery: OAuthDiscoveryState | undefined;
    return {
      redirectUrl,
      clientMetadata: {
        client_name: 'Tiller',
        redirect_uris: [redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: 'none',
      },
      sdkLogger: {},
      state: () => state,
      clientInformation: () =>
        stored.client ?? (clientId ? { client_id: clientId, client_secret: clientSecret } : undefined),
      saveClientInformation: (client) => void (stored.client = client),
      tokens: () => stored.tokens,
      saveTokens: (tokens) => void (stored.tokens = tokens),
      // A refresh that is refused ends in a new sign-in. A code that is refused keeps its own error.
      invalidateCredentials: () => void (stored.tokens = undefined),
      redirectToAuthorization: open,
      codeVerifier: () => verifier,
      saveCodeVerifier: (value) => void (verifier = value),
      discoveryState: () => discovery,
      saveDiscoveryState: (value) => void (discovery = value),
    };
  }

  async #load(): Promise<Stored> {
    return (this.#stored = JSON.parse((await this.#secrets.get(this.#key)) ?? '{}') as Stored);
  }

  async #save(stored: Stored): Promise<void> {
    this.#stored = stored;
    await this.#secrets.store(this.#key, JSON.stringify(stored));
  }
}

/** Any page can make the browser call this port, so only an answer that has our `state` counts. */
async function listenForCallback(port: number, state: string, signal: AbortSignal) {
  const { promise, resolve } = Promise.withResolvers<URLSearchParams | undefined>();
  const server = createServer((request, response) => {
    const answer = new URLSearchParams(request.url?.split('?').slice(1).join('?'));
    if (answer.get('state') !== state) return void response.writeHead(404).end();
    response.writeHead(200, { 'content-type': 'text/plain; charset=utf-8' });
    response.end(t('You can close this page and go back to the editor.'), () => resolve(answer));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  signal.addEventListener('abort', () => resolve(undefined));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    async answer(): Promise<URLSearchParams> {
      signal.throwIfAborted();
      const answer = await promise;
      if (!answer) throw signal.reason;
      return answer;
    },
    close: () => server.close().closeAllConnections(),
  };
}
