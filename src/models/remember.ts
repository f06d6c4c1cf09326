import type { ResolveModel } from './model.ts';

export interface RememberedModels {
  resolve: ResolveModel;
  /** Forgets the models whose ids begin so, or all. */
  forget: (idStart?: string) => void;
}

/** Keeps each model that was found, and with it what has been learnt of its server. A failure is not kept. */
export function rememberModels(find: ResolveModel): RememberedModels {
  const found = new Map<string, ReturnType<ResolveModel>>();
  async function lookUp(id: string): ReturnType<ResolveModel> {
    const result = await find(id).catch((error: Error) => ({
      error: { kind: 'fatal' as const, message: error.message },
    }));
    if ('error' in result) found.delete(id);
    return result;
  }
  return {
    resolve(id) {
      const result = found.get(id) ?? lookUp(id);
      found.set(id, result);
      return result;
    },
    forget(idStart = '') {
      for (const id of found.keys()) if (id.startsWith(idStart)) found.delete(id);
    },
  };
}
