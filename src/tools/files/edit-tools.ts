import * as z from 'zod/mini';
import type { Checkout } from '../../checkout/checkout.ts';
import { unmask } from '../../checkout/secrets.ts';
import type { ToolDefinition } from '../tool.ts';
import { endingOf, toLf, withEndings } from './encoding.ts';
import { noSuchFile, refuseLineNumbers, refusePlaceholder, withoutLineNumbers } from './mistakes.ts';
import type { Seen } from './reads.ts';
import { replaceText } from './replace.ts';
import { refuseTooLarge } from './text-file.ts';

/** One call's wish for one file. */
export interface Edit {
  path: string;
  /** The model supplied all of the new text. */
  whole: boolean;
  /** `text` is undefined where there is no file yet. Throws what the model has to put right. */
  apply(text: string | undefined, seen: Seen): string;
}

/** Edits are approved and written together, so these tools only say what they want. */
export interface EditTool<Args = unknown> extends ToolDefinition<Args> {
  edit(args: Args): Edit;
}

const path = z.string().check(z.minLength(1));
const editSchema = z.object({
  path,
  oldText: z.string(),
  newText: z.string(),
  replaceAll: z.optional(z.boolean()),
});
const writeSchema = z.object({ path, content: z.string() });

export function editTools(checkout: Checkout): EditTool[] {
  const describe = (args: { path: string }) => {
    const named = checkout.namePath(args.path);
    return { title: named.name, path: named.path };
  };
  const editFile: EditTool<z.infer<typeof editSchema>> = {
    name: 'edit_file',
    description:
      'Change a file. Call read_file first: oldText is copied from the file and must match once, unless replaceAll. ' +
      'Send related edits together; they apply in order.',
    kind: 'edit',
    effect: 'edit',
    schema: editSchema,
    describe,
    edit: (args) => ({
      path: args.path,
      whole: false,
      apply(text) {
        if (text === undefined)
          throw noSuchFile(
            checkout,
            args.path,
            'Use list_files to find the path, or write_file for a new file.',
          );
        refuseTooLarge(args.newText.length);
        const { oldText, newText } = withoutLineNumbers(text, {
          oldText: unmask(args.oldText, text),
          newText: unmask(args.newText, text),
        });
        refuseLineNumbers(text, newText);
        const edited = replaceText(text, oldText, newText, args.replaceAll ?? false, refuseTooLarge);
        refusePlaceholder(text, edited, newText);
        return edited;
      },
    }),
  };
  const writeFile: EditTool<z.infer<typeof writeSchema>> = {
    name: 'write_file',
    description: 'Create a file and its folders, or replace all of a file that you have read.',
    kind: 'edit',
    effect: 'edit',
    schema: writeSchema,
    describe,
    edit: ({ path, content: given }) => ({
      path,
      whole: true,
      apply(text, seen) {
        refuseTooLarge(given.length);
        const content = unmask(given, text);
        refuseLineNumbers(text ?? '', content);
        if (!text) return content;
        if (toLf(text) === content) return text;
        if (seen === 'unread')
          throw new Error(`${path} exists, and was not changed. Read it before replacing it.`);
        if (seen === 'unsent')
          throw new Error(
            `${path} was not replaced: you wrote this before you had seen it. Write it again if it is still right.`,
          );
        if (seen === 'partly')
          throw new Error(
            `You have read only a part of ${path}, so it was not replaced. Use edit_file, or read the rest.`,
          );
        if (seen === 'stale') throw new Error(`${path} has changed since you read it. Read it again first.`);
        refusePlaceholder(text, content, content);
        return content.includes('\r') ? content : withEndings(content, endingOf(text));
      },
    }),
  };
  return [editFile, writeFile];
}
