import type { ResolveModel } from '../../src/models/model.ts';
import { rememberModels } from '../../src/models/remember.ts';
import { resolveServedModel } from '../../src/models/resolve.ts';

/** The real models of these `tiller.endpoints` entries, with no editor. Each is given `key`, if there is one. */
export function endpointModels(endpoints: unknown[], key?: string): ResolveModel {
  return rememberModels((id) => resolveServedModel(id, endpoints, async () => key)).resolve;
}
