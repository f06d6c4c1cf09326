import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import type { ModelError } from './model.ts';
import { type Provider, providers } from './providers.ts';

export const endpointApis = [
  'openai-chat',
  'openai-responses',
  'anthropic',
  'gemini',
  'azure',
  'bedrock',
  'vertex',
] as const;

const tokens = z.optional(z.int().check(z.positive()));
const dollars = z.number().check(z.nonnegative());

const endpointModel = z.object({
  id: z.string().check(z.minLength(1)),
  contextWindow: tokens,
  maxTokens: tokens,
  reasoning: z.optional(z.boolean()),
  images: z.optional(z.boolean()),
  price: z.optional(
    z.object({
      input: dollars,
      output: dollars,
      cacheRead: z.optional(dollars),
      cacheWrite: z.optional(dollars),
    }),
  ),
});

const endpoint = z.object({
  name: z.string().check(z.refine(isEndpointName)),
  api: z.enum(endpointApis),
  baseUrl: z.string().check(z.refine(isBaseUrl)),
  models: z.optional(z.array(endpointModel)),
  // A timer holds no more than 24 days.
  silenceSeconds: z.optional(z.number().check(z.positive(), z.maximum(86_400))),
});

export type Endpoint = z.infer<typeof endpoint>;
export type EndpointModel = z.infer<typeof endpointModel>;

/** A cloud's list of models needs more than an API key, so the catalogue's stands in for it. */
export function isCloud(api: Endpoint['api']): api is 'azure' | 'bedrock' | 'vertex' {
  return api === 'azure' || api === 'bedrock' || api === 'vertex';
}

/** `agent/` and `editor/` begin the ids of outside agents and of the editor's models. */
export function isEndpointName(name: string): boolean {
  return /^[^/]+$/.test(name) && name !== 'agent' && name !== 'editor';
}

export function isBaseUrl(text: string): boolean {
  const url = URL.parse(text);
  return !!url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search;
}

export function entryName(entry: unknown): string {
  return z.object({ name: z.string() }).safeParse(entry).data?.name ?? '';
}

/** Reads `tiller.endpoints`. A faulty entry is reported under its name, and spoils no other. */
export function readEndpoints(setting: unknown): { endpoints: Endpoint[]; faults: Map<string, string> } {
  const endpoints: Endpoint[] = [];
  const faults = new Map<string, string>();
  for (const entry of Array.isArray(setting) ? (setting as unknown[]) : []) {
    const { data, error } = endpoint.safeParse(entry);
    if (data) {
      endpoints.push(data);
      continue;
    }
    const name = entryName(entry);
    const field = error.issues[0]?.path.join('.') ?? '';
    faults.set(
      name,
      field === 'baseUrl'
        ? t(
            'The baseUrl of the endpoint "{0}" must be an http:// or https:// address with no password or query.',
            name,
          )
        : t('The endpoint "{0}" in tiller.endpoints has a missing or invalid "{1}".', name, field),
    );
  }
  return { endpoints, faults };
}

/** The addresses that a typed base URL may mean, the likeliest first. */
export function baseUrls({ api, baseUrl }: Pick<Endpoint, 'api' | 'baseUrl'>): [string, ...string[]] {
  const { origin, pathname } = new URL(baseUrl);
  const typed =
    origin + pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  const root = typed.replace(/\/v1$/, '');
  if (api === 'anthropic' || api === 'bedrock') return [root];
  if (api === 'vertex') return [typed];
  if (api === 'azure')
    return [typed === origin || root === `${origin}/openai` ? `${origin}/openai/v1` : typed];
  if (api === 'gemini') return /\/v\d\w*$/.test(root) ? [root] : [`${root}/v1beta`, typed];
  return typed === root && typed !== origin ? [root, `${root}/v1`] : [`${root}/v1`, root];
}

/** Splits `<endpoint or provider>/<model id>`. The model's own id may hold slashes. */
export function splitModelId(id: string): [source: string, model: string] {
  const [source = '', ...rest] = id.split('/');
  return [source, rest.join('/')];
}

/** Where models come from: an entry of `tiller.endpoints` or a provider of the catalogue. */
export type Source = Endpoint | Provider;

export function isEndpoint(source: Source): source is Endpoint {
  return 'baseUrl' in source;
}

export function sourceLabel(source: Source): string {
  return isEndpoint(source) ? source.name : source.label;
}

/** An endpoint hides the provider of the same name, even a faulty one: its prompts must not go elsewhere. */
export function findSource(name: string, endpointsSetting: unknown): Source | { error: ModelError } {
  const { endpoints, faults } = readEndpoints(endpointsSetting);
  const fault = faults.get(name);
  if (fault) return { error: { kind: 'fatal', message: fault, remedy: 'open-settings' } };
  const source = [...endpoints, ...providers].find((candidate) => candidate.name === name);
  const message = t('There was no endpoint or provider named "{0}".', name);
  return source ?? { error: { kind: 'fatal', message, remedy: 'select-model' } };
}

/** The name under which a key is stored. It holds the origin, so a key never follows an edited address. */
export function keyName(source: Source): string {
  return isEndpoint(source)
    ? `apiKey/${source.name}/${new URL(source.baseUrl).origin}`
    : `apiKey/${source.name}`;
}

/** Why this text, once trimmed, can't be sent as a key. */
export function keyFault(text: string): string | undefined {
  if (/^[!-~]*$/.test(text.trim())) return undefined;
  return t('An API key has no spaces, line breaks or accented letters inside it; copy it again.');
}
