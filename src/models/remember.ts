import type { ResolveModel } from './model.ts';

/** Keeps each model that was found, and with it what has been learnt of its server. A failure is not kept. */
export function rememberModels(find: ResolveModel): { resolve: ResolveModel; forget: () => void } {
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
    forget: () => found.clear(),
  };
}
