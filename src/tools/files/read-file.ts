import { createReadStream, readFileSync } from 'node:fs';
import { TextDecoder } from '@exodus/bytes/encoding.js';
import * as z from 'zod/mini';
import { contains, locate, namePath, type Place, realPath } from '../paths.ts';
import { allow, done, type Tool } from '../tool.ts';
import type { ToolOutcome } from '../toolbox.ts';
import type { Workspace } from '../workspace.ts';
import { decodeText, formatOf, isBinary } from './encoding.ts';
import type { FileSession } from './file-session.ts';
import { imageTypeOf } from './image.ts';
import { Page } from './page.ts';
import { readPermission } from './permissions.ts';
import { fileSize, wholeFileBytes } from './text-file.ts';

const schema = z.object({
  path: z.string().check(z.minLength(1)),
  offset: z.optional(z.int().check(z.gte(0))),
  limit: z.optional(z.int().check(z.gte(1))),
});

export function readFileTool(session: FileSession): Tool<z.infer<typeof schema>> {
  const { workspace } = session;
  return {
    name: 'read_file',
    description:
      'Read a text file or an image. offset is the first line, from 1; limit is a number of lines.',
    kind: 'read',
    effect: 'read',
    schema,
    describe(args) {
      const { name, path } = namePath(workspace, args.path);
      return { title: name, path, line: args.offset || undefined };
    },
    prepare({ path, offset, limit }) {
      const place = locate(workspace, path);
      return {
        permission: (mode) => (isUserSkillFile(workspace, place) ? allow : readPermission([place], mode)),
        run: ({ signal }) => read(session, place, new Page(offset || 1, limit ?? 2000), signal),
      };
    },
  };
}

function isUserSkillFile(workspace: Workspace, { inside, secret, real }: Place): boolean {
  return (
    !inside && !secret && workspace.userSkillFolders().some((folder) => contains(realPath(folder), real))
  );
}

async function read(
  session: FileSession,
  place: Place,
  page: Page,
  signal: AbortSignal,
): Promise<ToolOutcome> {
  const { workspace, reads, instructions } = session;
  const buffer = workspace.unsavedBuffer(place.real);
  let text = buffer?.text;
  if (text === undefined) {
    const size = fileSize(place);
    if (size === undefined) throw new Error(`${place.name} does not exist. Use list_files to find the path.`);
    if (size > wholeFileBytes) await readInParts(workspace, place, page, signal);
    else {
      // For an ordinary file this is several times quicker than a trip through the thread pool.
      const bytes = readFileSync(place.real);
      const mimeType = imageTypeOf(place.name, bytes);
      if (mimeType)
        return { ...done(`Image ${place.name}`), images: [{ blob: session.blobs.put(bytes), mimeType }] };
      text = decodeText(bytes, workspace.encoding(place.real));
      refuseBinary(place, text);
    }
  }
  if (text !== undefined) {
    page.add(text);
    reads.note(place.real, text, page.lines);
  }
  const content = page.toString();
  const notes = [
    buffer && '[This is the unsaved text in the editor. Commands see the file on disk.]',
    content.includes('\uFFFD') &&
      '[\uFFFD marks bytes that are not valid in the encoding set by files.encoding.]',
    instructions.newFor(place),
  ];
  // The panel opens the file itself, so the log need not hold its text twice.
  return done([content, ...notes.filter(Boolean)].join('\n\n'), { output: '' });
}

async function readInParts(
  workspace: Workspace,
  place: Place,
  page: Page,
  signal: AbortSignal,
): Promise<void> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const chunks: AsyncIterable<Buffer> = createReadStream(place.real, { highWaterMark: 256 * 1024, signal });
  for await (const chunk of chunks) {
    const first = !decoder;
    decoder ??= new TextDecoder(formatOf(chunk, workspace.encoding(place.real)).encoding);
    const text = decoder.decode(chunk, { stream: true });
    if (first) refuseBinary(place, text);
    page.add(text);
    if (page.full) return;
  }
}

function refuseBinary({ name }: Place, text: string): void {
  if (isBinary(text))
    throw new Error(`${name} is binary, or UTF-16 with no byte order mark. It can't be shown.`);
}
