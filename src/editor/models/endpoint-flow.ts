import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { formatNumber } from '../../protocol/numbers.ts';
import type { Endpoint } from '../../models/endpoints.ts';
import { inspectModel } from '../../models/inspect.ts';
import { listModels } from '../../models/listing.ts';
import { enlargedContext } from '../../models/local-server.ts';
import { enlargeContext } from '../../models/ollama.ts';
import { plain } from '../plain.ts';
import { askKey } from './keys.ts';
import { offer, pickListedModel, whileWaiting } from './model-list.ts';

/** The model that the user chose, and the key that it took. Nothing is stored yet. */
export interface ChosenModel {
  id: string;
  key: string | undefined;
  /** The server did not list it. */
  typed?: boolean;
}

/** Lists an endpoint's models, asking for a key if the server wants one. `undefined` is backing out. */
export async function chooseFromServer(
  endpoint: Endpoint,
  key: string | undefined,
): Promise<ChosenModel | { unreachable: string } | undefined> {
  const listing = await whileWaiting(
    t('Asking {0} for its models…', endpoint.name),
    listModels(endpoint, key),
  );
  if ('error' in listing) {
    const { message, remedy } = listing.error;
    if (listing.unreachable) return { unreachable: message };
    if (remedy === 'set-api-key') {
      const typed = await askKey(endpoint, message);
      return typed ? chooseFromServer(endpoint, typed) : undefined;
    }
    const id = await vscode.window.showInputBox({
      title: t('{0} did not list its models', endpoint.name),
      prompt: plain(t('{0} If the address is right, type the id of a model.', message)),
      ignoreFocusOut: true,
    });
    return id?.trim() ? { id: id.trim(), key, typed: true } : undefined;
  }
  if (listing.models.length === 0) {
    const again = await offer(
      t('{0} has no models yet; download or load one there.', endpoint.name),
      t('Try Again'),
    );
    return again ? chooseFromServer(endpoint, key) : undefined;
  }
  for (;;) {
    const listed = await pickListedModel(endpoint.name, listing.models);
    if (!listed) return undefined;
    const id = await checkModel(endpoint, key, listed);
    if (id) return { id, key };
  }
}

/** Gives the id of a model that can do the work: this one, or a variant that the user had Ollama make. */
export async function checkModel(
  endpoint: Endpoint,
  key: string | undefined,
  id: string,
): Promise<string | undefined> {
  const found = await whileWaiting(t('Checking {0}…', id), inspectModel(endpoint, key, id));
  if (!found || 'model' in found) return id;
  let { error } = found;
  if (found.canEnlarge) {
    const action = t('Make a Variant with {0} Tokens', formatNumber(enlargedContext));
    if (!(await offer(error.message, action))) return undefined;
    const made = await whileWaiting(t('Making a variant of {0}…', id), enlargeContext(endpoint, key, id));
    if ('id' in made) return made.id;
    error = made.error;
  }
  await vscode.window.showWarningMessage(plain(error.message), { modal: true });
  return undefined;
}
