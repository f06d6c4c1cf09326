import { t } from '@vscode/l10n';
import { baseUrls, splitModelId } from './endpoints.ts';
import { fatal } from './errors.ts';
import type { ResolveModel } from './model.ts';
import { ServedModel } from './served-model.ts';
import { findSource, isEndpoint, keyFault, keyName, sourceLabel } from './sources.ts';
import { catalogueSpec, endpointSpec } from './specs.ts';
import { libraryApi, loadWireFormat } from './wire-formats.ts';

/** A provider that has stalled must not hold up a queue for ever. An endpoint may just be a slow computer. */
const hostedSilenceMs = 15 * 60_000;

/** Loads the code that a first request to this model would wait for. It reads no key and contacts nobody. */
export async function preloadServedModel(id: string, endpointsSetting: unknown): Promise<void> {
  const [name, modelId] = splitModelId(id);
  const source = findSource(name, endpointsSetting);
  if ('error' in source) return;
  const api = isEndpoint(source)
    ? libraryApi[source.api]
    : (await source.models()).find((model) => model.id === modelId)?.api;
  if (api) await loadWireFormat(api);
  // Node loads its own web classes on first use too.
  await new Response('').text();
}

/** Finds the model of an endpoint or a provider. `readKey` is the only place that a key comes from. */
export async function resolveServedModel(
  id: string,
  endpointsSetting: unknown,
  readKey: (name: string) => PromiseLike<string | undefined>,
): ReturnType<ResolveModel> {
  const [name, modelId] = splitModelId(id);
  if (!modelId)
    return {
      error: fatal(t('"{0}" is not of the form <endpoint or provider>/<model>.', id), 'select-model'),
    };
  const source = findSource(name, endpointsSetting);
  if ('error' in source) return source;
  const label = sourceLabel(source);
  const key = (await readKey(keyName(source)))?.trim() || undefined;
  const fault = key && keyFault(key);
  if (fault) return { error: fatal(fault, 'set-api-key') };

  if (isEndpoint(source)) {
    const found = await endpointSpec(source, key, modelId);
    if ('error' in found) return found;
    const streamReply = await loadWireFormat(found.spec.api);
    return {
      model: new ServedModel({ id, label, key, ...found, otherBaseUrl: baseUrls(source)[1], streamReply }),
    };
  }
  const spec = (await source.models()).find((model) => model.id === modelId);
  if (!spec) return { error: fatal(t('{0} has no model named "{1}".', label, modelId), 'select-model') };
  if (!key) return { error: fatal(t('{0} needs an API key.', label), 'set-api-key') };
  const { api, contextWindow } = spec;
  const streamReply = await loadWireFormat(api);
  return {
    model: new ServedModel({
      id,
      label,
      key,
      spec: catalogueSpec(spec),
      contextWindow,
      silenceMs: hostedSilenceMs,
      streamReply,
    }),
  };
}
