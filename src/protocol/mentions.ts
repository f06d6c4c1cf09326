// A message's text says what is attached to it. An attachment that the text names, as `@name` or as a
// leading `/name`, has exactly that name, so that it can be told from one that was added beside the text.

/** Not in an e-mail address or a code span. Languages written without spaces may stand straight before it. */
export const atSign = /(?<![\w./@`-])@/;
/** What would make a name the start of a longer one. */
export const nameGoesOn = /[\w/]|[.:#-]\w/;

/** Matches each `@name`, with the space after it. */
export function mentionOf(name: string): RegExp {
  const literal = name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`${atSign.source}${literal}(?!${nameGoesOn.source}) ?`, 'g');
}

/** The text's first word, if it could be a prompt file's `/name`. */
export function promptNameOf(text: string): string | undefined {
  return /^\/[^\s/]+(?=\s|$)/.exec(text)?.[0].normalize();
}

export function isNamedIn(text: string, name: string): boolean {
  return promptNameOf(text) === name || mentionOf(name).test(text);
}

/** A quick look, so that most messages wait for nothing to be read. */
export function mayNameSomething(text: string): boolean {
  return text.startsWith('/') || atSign.test(text);
}

/** `:3`, `:3-5`, or `:3-5#total` for a symbol. `#2` tells apart two selections in the same lines. */
export const linesSuffix = /:(\d{1,9})(?:-(\d{1,9}))?(?:#\d+|#([\p{L}_$][\p{L}\p{N}_$]*))?/u;
