// Two things that models put in an edit without meaning them for the file.
import { statSync } from 'node:fs';
import type { Checkout } from '../../checkout/checkout.ts';
import { lineHunks } from './diff.ts';
import { splitLines, toLf } from './encoding.ts';

/** As `read_file` starts each line. */
const lineNumber = /^ *(\d+)→/gm;

/** Both texts lose their line numbers if `oldText` was copied with them. */
export function withoutLineNumbers(
  file: string,
  texts: { oldText: string; newText: string },
): { oldText: string; newText: string } {
  const oldText = texts.oldText.replace(lineNumber, '');
  if (oldText === texts.oldText || toLf(file).includes(toLf(texts.oldText))) return texts;
  return { oldText, newText: texts.newText.replace(lineNumber, '') };
}

/** New text may really start its lines that way, so the numbers are not just dropped. */
export function refuseLineNumbers(file: string, newText: string): void {
  const numbered = [...newText.matchAll(/^ *(\d+)→(.*)/gm)];
  if (numbered.length === 0 || file.search(lineNumber) >= 0) return;
  const lines = toLf(file).split('\n');
  const isCopied = numbered.some(([, number, text]) => text && lines[Number(number) - 1] === text);
  if (isCopied || numbered.length * 2 > splitLines(newText).length)
    throw new Error(
      `The new text has line numbers such as "${numbered[0]?.[1]}→", so nothing was changed. ` +
        'They are not a part of the file. Send it again without them.',
    );
}

const subject = String.raw`(?:the |all |your )?(?:rest|remainder|remaining|existing|previous|original|other|everything)\b`;
const code = String.raw`(?:code|file|contents?|implementation|class|function|method|module|test|import|line)(?:e?s)?`;
const kept = String.raw`(?:unchanged|unmodified|untouched|omitted|as before|as is|as above|(?:remains?|stays?|is|are) the same|goes here)`;

/** Each is tested against the words of a comment or a line, without the marks around them. */
const placeholders = [
  String.raw`^${subject}[\w ,'-]{0,50} ${kept}(?: here| below| above)?$`,
  String.raw`^(?:the )?(?:(?:rest|remainder) of(?: the| your)?(?: existing)? ${code}|(?:keep )?existing code)(?: here)?$`,
  String.raw`^(?:${code} )?(?:unchanged|no changes?|same as before)(?: ${code})?(?: here| below| above)?$`,
  String.raw`(?:omitted|truncated) for brevity$`,
  String.raw`^(?:其余|其餘|其他|其它|原有).{0,12}(?:不变|不變|省略)$`,
].map((pattern) => new RegExp(pattern, 'i'));
/** With dots beside them, fewer words are enough. */
const afterDots = new RegExp(String.raw`^${subject}|\b${kept}`, 'i');

function isPlaceholder(line: string): boolean {
  if (line.length > 200) return false;
  const comment = /(?:^|[\s{])(?:\/\/|\/\*|#|<!--|--|;|%)(.*)/.exec(line)?.[1];
  const text = comment ?? line;
  const words = text.replace(/^[\s.…*/#([<-]+|[\s.…。*/)\]}>-]+$/g, '');
  const hasDots = /^[\s([]*(\.\.\.(?!\w)|…)|(\.\.\.|…)[\s*/)\]}>-]*$/.test(text);
  // A bare `...` is Python, and a bare `unchanged` may be a name.
  if (!words) return hasDots && comment !== undefined;
  if (comment === undefined && !hasDots && /^\w+$/.test(words)) return false;
  return (hasDots && afterDots.test(words)) || placeholders.some((pattern) => pattern.test(words));
}

/** Throws if real lines would give way to a note such as "rest unchanged". `written` is what the model sent. */
export function refusePlaceholder(before: string, after: string, written: string): void {
  if (!splitLines(written).some(isPlaceholder)) return;
  const old = splitLines(toLf(before));
  const hunks = lineHunks(before, after);
  const real = (lines: string[]) => lines.filter((line) => line.trim() && !isPlaceholder(line)).length;
  // A brace that both texts have can part the note from the lines that it stands for.
  const lost = hunks.reduce(
    (sum, { start, end, lines }) => sum + real(old.slice(start, end)) - real(lines),
    0,
  );
  for (const { start, end, lines } of hunks) {
    const placeholder = lines.find(isPlaceholder);
    const replacesLines = real(old.slice(start, end)) > 1;
    if (placeholder && (replacesLines || lost > 1))
      throw new Error(
        `Nothing was changed: "${placeholder.trim()}" would replace ${replacesLines ? `the real lines ${start + 1}-${end}` : `${lost} real lines`}. ` +
          'Write those lines out, or use edit_file on just the lines that change.',
      );
  }
}

/** Models guess paths such as `path/to/a.js`. Told only to create it, they leave a second file there. */
export function noSuchFile(checkout: Checkout, given: string, otherwise: string): Error {
  const names = given.split(/[/\\]/);
  const meant = names
    .slice(1)
    .map((_name, index) => checkout.locate(names.slice(index + 1).join('/') || '.'))
    .find(({ inside, real }) => inside && statSync(real, { throwIfNoEntry: false })?.isFile());
  return new Error(
    `${given} does not exist. ${meant ? `There is a file ${meant.name}: read that.` : otherwise}`,
  );
}
