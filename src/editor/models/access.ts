import * as vscode from 'vscode';
import type { ResolveModel } from '../../models/model.ts';
import { rememberModels } from '../../models/remember.ts';
import { setContextKey } from '../context-keys.ts';
import type { ModelKind } from './picker.ts';

export interface ModelAccess {
  resolve: ResolveModel;
  /** Loads a model's code ahead of its first prompt, which is also where a failure is reported. */
  preload(modelId: string): void;
  /** Lets the user choose or set up a model, of one kind if given, and returns its id. */
  pick(kind?: ModelKind): Promise<string | undefined>;
  /** Asks for the key of this model's endpoint or provider, or of one that the user chooses. */
  setApiKey(modelId?: string): Promise<void>;
}

/** Everything but this file loads on first use. */
export function createModelAccess(context: vscode.ExtensionContext): ModelAccess {
  const endpoints = () => vscode.workspace.getConfiguration('tiller').get('endpoints');
  const preloaded = new Set<string>();
  const { resolve, forget } = rememberModels(async (id) => {
    if (id.startsWith('editor/')) return (await import('./editor-model.ts')).resolveEditorModel(id);
    const { resolveServedModel } = await import('../../models/resolve.ts');
    return resolveServedModel(id, endpoints(), (name) => context.secrets.get(name));
  });
  void setContextKey('hasModel', hasModel());
  context.subscriptions.push(
    context.secrets.onDidChange(() => forget()),
    vscode.lm.onDidChangeChatModels(() => forget('editor/')),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('tiller.endpoints')) forget();
      if (change.affectsConfiguration('tiller.model')) tickWalkthrough();
    }),
  );
  return {
    resolve,
    preload(id) {
      if (preloaded.has(id) || /^(editor|agent)\//.test(id)) return;
      preloaded.add(id);
      import('../../models/resolve.ts')
        .then(({ preloadServedModel }) => preloadServedModel(id, endpoints()))
        .catch(() => {});
    },
    async pick(kind) {
      const id = await (await import('./picker.ts')).pickModel(context, kind);
      // Choosing a model again is how a user has its server looked at anew.
      if (id) forget(id);
      return id;
    },
    async setApiKey(modelId) {
      await (await import('./picker.ts')).setApiKey(context.secrets, modelId);
      forget();
    },
  };
}

function hasModel(): boolean {
  return !!vscode.workspace.getConfiguration('tiller').get('model');
}

/** A walkthrough hears nothing until it is first opened. The command then keeps the tick, though it rejects. */
function tickWalkthrough(): void {
  if (!hasModel()) return;
  vscode.commands
    .executeCommand('welcome.markStepComplete', 'tiller.tiller#getStarted#model')
    .then(undefined, () => {});
}
