import type { Attachment } from '../../src/protocol/message.ts';
import type { Reference } from '../../src/protocol/operations.ts';
import type { ReferenceChoice } from '../../src/protocol/panel.ts';

/** Text too long for a text area to stay quick. `marker` stands for it in the draft. */
interface Paste {
  marker: string;
  text: string;
}

/** References and pastes count only while the text mentions them, so deleting and undoing just work. */
export interface Draft {
  text: string;
  attachments: readonly Attachment[];
  references: ReferenceChoice[];
  pastes: Paste[];
}

export const emptyDraft: Draft = { text: '', attachments: [], references: [], pastes: [] };

export function isBlank(draft: Draft): boolean {
  return draft.attachments.length === 0 && !/\S/.test(draft.text);
}

/** Matches `@label`, but not as the start of a longer path. */
function mentionOf({ label }: ReferenceChoice): RegExp {
  const literal = label.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`@${literal}(?![\\w/]|[.:#-]\\w) ?`, 'g');
}

export function referencesIn(draft: Draft): ReferenceChoice[] {
  return draft.references.filter((choice) => mentionOf(choice).test(draft.text));
}

export function pastesIn(draft: Draft): Paste[] {
  return draft.pastes.filter((paste) => draft.text.includes(paste.marker));
}

export function withReference(draft: Draft, choice: ReferenceChoice): Draft {
  return {
    ...draft,
    references: [...draft.references.filter(({ label }) => label !== choice.label), choice],
  };
}

export function withoutReference(draft: Draft, choice: ReferenceChoice): Draft {
  return { ...draft, text: draft.text.replace(mentionOf(choice), '') };
}

export function replacePaste(draft: Draft, paste: Paste, text: string): Draft {
  return {
    ...draft,
    text: draft.text.replaceAll(paste.marker, () => text),
    pastes: draft.pastes.filter((other) => other !== paste),
  };
}

/** Adds to a draft, after all that it holds. */
export function joinDrafts(draft: Draft, added: Draft): Draft {
  const known = new Set(draft.attachments.map(({ blob }) => blob));
  const joined = {
    text: [draft.text, added.text].filter((text) => text !== '').join('\n\n'),
    attachments: [...draft.attachments, ...added.attachments.filter(({ blob }) => !known.has(blob))],
    references: draft.references,
    pastes: [...draft.pastes, ...added.pastes],
  };
  return added.references.reduce(withReference, joined);
}

/** Takes back `text`, if it is still as `joinDrafts` added it. */
export function withoutLastPart(draft: Draft, text: string): Draft {
  const isLast = `\n\n${draft.text}`.endsWith(`\n\n${text}`);
  return isLast ? { ...draft, text: draft.text.slice(0, -text.length - 2) } : draft;
}

export function contentOf(draft: Draft): {
  text: string;
  attachments: Attachment[];
  references: Reference[];
} {
  return {
    text: pastesIn(draft).reduce((whole, paste) => replacePaste(whole, paste, paste.text), draft).text,
    attachments: [...draft.attachments],
    references: referencesIn(draft).map(({ reference }) => reference),
  };
}
