// A Jupyter notebook is read as the JSON that it is, so that edit_file and line numbers work on it. Most of that
// JSON is usually output, such as plots in base64, and that is left out.
import type { Place } from '../../checkout/checkout.ts';
import { lineAt, toLf } from './encoding.ts';

/** Plots make notebooks large, and only one that is read whole can have them left out. */
export const notebookBytes = 50 * 1024 * 1024;

/** A line that a page counts and does not show. U+FFFF is no character, so it starts no real line. */
export const leftOutLine = '\uFFFF\n';

const outputKey = String.raw`"(?:(?:image|video|audio|application|text)/[\w.+-]+|text|traceback|widgets)": ?`;
const stringOutput = new RegExp(String.raw`(${outputKey})"[^"\\]*(?:\\.[^"\\]*)*"`, 'g');
/** A list or an object, which ends on the next line with its own indent. */
const linesOutput = new RegExp(String.raw`^(( +)${outputKey}[[{]\n)([^]*?\n)(?=\2[\]}])`, 'gm');

const keptLength = 1000;

export function isNotebook({ real }: Place): boolean {
  return /\.ipynb$/i.test(real);
}

/** Every line keeps its number. An output that starts before line `first` is being asked for, and stays. */
export function withoutLongOutputs(notebook: string, first: number): string {
  const original = toLf(notebook);
  const text = original.replace(stringOutput, (whole, key: string) => {
    if (whole.length <= keptLength) return whole;
    const isImage = /png|jpeg|gif|webp/.test(key);
    return (
      key +
      (isImage
        ? '[An image. To see it, read this line with limit 1.]'
        : '[Output left out. To see it, read this line with limit 1.]')
    );
  });
  let [line, counted] = [1, 0];
  const shown = text.replace(linesOutput, (whole, opening: string, _, lines: string, at: number) => {
    line += lineAt(text.slice(counted, at), Infinity) - 1;
    counted = at;
    if (lines.length <= keptLength || line < first) return whole;
    return opening + shorten(lines, line + 1, /"(text|text\/plain|traceback)"/.test(opening));
  });
  return shown === original ? notebook : shown;
}

/** Of plain text, both ends stay: an error is at the end. */
function shorten(lines: string, firstLine: number, isPlain: boolean): string {
  const headEnd = isPlain ? lines.lastIndexOf('\n', keptLength / 2) + 1 : 0;
  const tailStart = isPlain ? lines.indexOf('\n', lines.length - keptLength / 2) + 1 : lines.length;
  const from = firstLine + lineAt(lines, headEnd) - 1;
  const count = firstLine + lineAt(lines, tailStart) - 1 - from;
  if (count < 1) return lines;
  const note = `[Output left out. It can be read from offset ${from}.]\n`;
  return lines.slice(0, headEnd) + note + leftOutLine.repeat(count - 1) + lines.slice(tailStart);
}

/** The bytes of the first image on this line. */
export function plotAt(notebook: string, line: number): Buffer | undefined {
  const text = toLf(notebook).split('\n', line)[line - 1] ?? '';
  const base64 = /"image\/(?:png|jpeg|gif|webp)": ?"([^"]+)"/.exec(text)?.[1];
  return base64 === undefined ? undefined : Buffer.from(base64.replaceAll('\\n', ''), 'base64');
}
