import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { t } from '@vscode/l10n';
import { type Checkout, contains, type Place } from '../../checkout/checkout.ts';
import { maskSecrets } from '../../checkout/secrets.ts';
import { isLikelySecret } from '../../checkout/sensitive-paths.ts';
import { messageOf, Refusal } from '../../protocol/errors.ts';
import { isNamedIn, promptNameOf } from '../../protocol/mentions.ts';
import type { Reference } from '../../protocol/operations.ts';
import type { ResolvedReference, Unresolved } from '../../sessions/host.ts';
import { decodeText, imageTypeOf, isBinary, toLf } from '../../tools/files/encoding.ts';
import { wholeFileBytes } from '../../tools/files/text-file.ts';
import type { ToolHost } from '../../tools/host.ts';
import { ripgrep, scopeOf } from '../../tools/search/ripgrep.ts';
import { asTypedSelection, currentProblems, describeProblems, type FrozenText } from './editor-text.ts';
import { findMentions, labelLines, type LinesReference } from './mentions.ts';
import { readPromptFile } from './prompt-files.ts';

/** About 25,000 tokens. The model can read the rest of a file itself. */
const attachedCharacters = 100_000;
const listedFiles = 400;

const refusal = (message: string) => new Refusal('reference-not-found', message);

/** The references that were picked, then what the text names besides. `selection` is the editor's, if any. */
export async function resolveReferences(
  host: ToolHost,
  { text, references = [], attachments = [], sender }: Unresolved,
  selection?: FrozenText,
): Promise<ResolvedReference[]> {
  const picked = await Promise.all(references.map((reference) => resolve(host, reference)));
  const isNew = (name: string) => ![...attachments, ...picked].some((attached) => attached.name === name);
  const isWanted = (name: string) => isNew(name) && isNamedIn(text, name);
  const reading = (await findMentions(host.checkout, text))
    .filter(({ label }) => isNew(label))
    .map(async ({ label, reference }) => ({ ...(await resolve(host, reference)), name: label }));

  // Nobody is there to correct a producer's text, and it gets nothing that is the user's alone.
  if (sender !== undefined) {
    const read = await Promise.allSettled(reading.map(async (each) => masked(await each)));
    return [...picked, ...read.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))];
  }
  const named = await Promise.all(reading);
  if (isWanted('problems')) named.push(await resolve(host, { kind: 'problems' }));
  if (isWanted('selection')) {
    if (!selection) throw refusal(t('@selection could not be attached: nothing is selected in the editor.'));
    named.push(await resolve(host, asTypedSelection(selection)));
  }
  const promptName = promptNameOf(text);
  const prompt = promptName && isNew(promptName) && (await readPromptFile(host, promptName));
  return [...(prompt ? [prompt] : []), ...picked, ...named];
}

async function resolve(host: ToolHost, reference: Reference): Promise<ResolvedReference> {
  // Never cut: a selection may be in no file where the model could read the rest.
  if (reference.kind === 'text')
    return { name: reference.name, mimeType: 'text/plain', data: reference.text };
  if (reference.kind === 'problems')
    return attach(
      'problems',
      describeProblems(currentProblems()) || 'The editor shows no errors or warnings.',
    );
  const place = host.checkout.locate(reference.path);
  if (isDisguised(host.checkout, place))
    throw refusal(
      t('{0} is a link to {1}. Attach that instead if you mean to send it.', place.name, place.real),
    );
  try {
    if (reference.kind === 'folder') return attach(`${place.name}/`, await listFolder(host, place));
    const file = await readFile(host, place);
    return reference.kind === 'lines' && typeof file.data === 'string'
      ? linesIn(file.data, place, reference)
      : bounded(file);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if ((error as NodeJS.ErrnoException).code === 'ENOENT')
      throw refusal(t('{0} was not found.', place.name));
    throw refusal(t('Tiller could not read {0}: {1}', place.name, messageOf(error)));
  }
}

/** A cloned repository can give a harmless name to a private file. */
function isDisguised(checkout: Checkout, { path, name, inside, secret }: Place): boolean {
  const looksInside = checkout.folders().some((folder) => contains(folder.path, path));
  return looksInside && (!inside || (secret && !isLikelySecret(name)));
}

async function readFile(host: ToolHost, { real, name }: Place): Promise<ResolvedReference> {
  const unsaved = host.editor.unsavedBuffer(real);
  if (unsaved) return { name, mimeType: 'text/plain', data: toLf(unsaved.text) };
  if (!(await stat(real)).isFile()) throw refusal(t('{0} is not a file.', name));
  const bytes = await buffer(createReadStream(real, { end: wholeFileBytes }));
  const imageType = imageTypeOf(name, bytes);
  if (imageType) return { name, mimeType: imageType, data: bytes };
  const text = decodeText(bytes, host.editor.encoding(real));
  if (isBinary(text)) throw refusal(t('{0} is neither text nor an image.', name));
  return { name, mimeType: 'text/plain', data: toLf(text) };
}

function linesIn(text: string, place: Place, reference: LinesReference): ResolvedReference {
  const { from, to, symbol } = reference;
  // Some language servers give only the line of a symbol's name.
  const lines = text.split('\n').slice(Math.max(0, from - 1), symbol && to <= from ? from + 40 : to);
  const code = lines.join('\n');
  const name = labelLines(place.name, reference);
  if (symbol && !code.includes(symbol))
    throw refusal(t('{0} has moved in {1}. Choose it again.', symbol, place.name));
  if (lines.length === 0) throw refusal(t('{0} was not found.', name));
  return attach(name, code);
}

async function listFolder(host: ToolHost, place: Place): Promise<string> {
  const entries = await readdir(place.real, { withFileTypes: true });
  const { cwd, target } = scopeOf(place);
  const paths: string[] = [];
  const onLine = (path: string) => paths.push(path) <= listedFiles;
  const whole = await ripgrep(host.editor, {
    args: ['--files', target],
    cwd,
    onLine,
    signal: AbortSignal.timeout(60_000),
  });
  if (whole) return paths.sort().join('\n') || 'The folder has no files.';
  const top = entries
    .slice(0, listedFiles)
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
  return [...top.sort(), '[The folder has more than this. Use list_files.]'].join('\n');
}

async function masked(reference: ResolvedReference): Promise<ResolvedReference> {
  const { data } = reference;
  return typeof data === 'string' ? { ...reference, data: await maskSecrets(data) } : reference;
}

function attach(name: string, text: string): ResolvedReference {
  return bounded({ name, mimeType: 'text/plain', data: text });
}

function bounded(reference: ResolvedReference): ResolvedReference {
  const { data } = reference;
  if (typeof data !== 'string' || data.length <= attachedCharacters) return reference;
  return {
    ...reference,
    data: `${data.slice(0, attachedCharacters).toWellFormed()}\n[Cut here. Read the file for the rest.]`,
  };
}
