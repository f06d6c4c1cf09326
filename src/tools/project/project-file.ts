import { readFileSync } from 'node:fs';
import { t } from '@vscode/l10n';
import { messageOf } from '../../protocol/errors.ts';
import { decodeText, isBinary } from '../files/encoding.ts';
import { toLf } from '../files/line-endings.ts';
import { fileSize, wholeFileBytes } from '../files/text-file.ts';
import type { Place } from '../paths.ts';
import type { Workspace } from '../workspace.ts';

/** A file that reaches the model unasked. Undefined if it is missing or unreadable, and the user hears why. */
export function readProjectFile(workspace: Workspace, place: Place): string | undefined {
  try {
    const size = fileSize(place);
    if (size === undefined) return undefined;
    if (size <= wholeFileBytes) {
      const text = decodeText(readFileSync(place.real), workspace.encoding(place.real));
      if (!isBinary(text)) return toLf(text).trim();
    }
    workspace.warn(t('Tiller left out {0}, which is too large or is not text.', place.name));
  } catch (error) {
    workspace.warn(t('Tiller could not read {0}: {1}', place.name, messageOf(error)));
  }
  return undefined;
}
