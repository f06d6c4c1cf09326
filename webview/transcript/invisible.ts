/** Controls other than tab and line feed, and whatever reorders text, takes no room or passes for a space. */
const invisible = /((?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

/** Splits text so that the odd parts are the code points, such as `U+202E`, of characters that can't be seen. */
export function splitInvisible(text: string): string[] {
  return text
    .split(invisible)
    .map((part, index) =>
      index % 2 === 0 ? part : `U+${part.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`,
    );
}
