import { t } from '@vscode/l10n';
import { type Endpoint, readEndpoints } from './endpoints.ts';
import type { ModelError } from './model.ts';
import { type Provider, providers } from './providers.ts';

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
  const message = t('There is no endpoint or provider named "{0}".', name);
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
