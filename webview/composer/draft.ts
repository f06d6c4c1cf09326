import { isNamedIn, linesSuffix, mentionOf, promptNameOf } from '../../src/protocol/mentions.ts';
import type { Attachment, UserMessage } from '../../src/protocol/message.ts';
import type { Reference } from '../../src/protocol/operations.ts';
import type { ReferenceChoice } from '../../src/protocol/panel.ts';

/** Text too long for a text area to stay quick. `marker` stands for it in the draft. */
interface Paste {
  marker: string;
  text: string;
}

/** Lines that were read for an earlier message. The file may have changed, so they are not read again. */
interface ReadBefore {
  label: string;
  attachment: Attachment;
}

export type DraftReference = ReferenceChoice | ReadBefore;

/** References and pastes count only while the text mentions them, so deleting and undoing just work. */
export interface Draft {
  text: string;
  attachments: readonly Attachment[];
  references: DraftReference[];
  pastes: Paste[];
}

export const emptyDraft: Draft = { text: '', attachments: [], references: [], pastes: [] };

export function isBlank(draft: Draft): boolean {
  return draft.attachments.length === 0 && !/\S/.test(draft.text);
}

export function referencesIn(draft: Draft): DraftReference[] {
  return draft.references.filter(({ label }) => mentionOf(label).test(draft.text));
}

const namesLines = new RegExp(`^selection$|${linesSuffix.source}$`, 'u');

/** A sent message as a draft again. What its text names is a reference once more, and goes with its mention. */
export function draftOf({ text, attachments }: Pick<UserMessage, 'text' | 'attachments'>): Draft {
  const named = attachments.filter(({ name }) => isNamedIn(text, name));
  const references = named.flatMap((attachment): DraftReference | [] => {
    const label = attachment.name;
    // The host finds a prompt file from the text.
    if (label === promptNameOf(text)) return [];
    if (namesLines.test(label)) return { label, attachment };
    if (label === 'problems') return { label, reference: { kind: 'problems' } };
    return { label, reference: { kind: label.endsWith('/') ? 'folder' : 'file', path: label } };
  });
  return {
    ...emptyDraft,
    text,
    references,
    attachments: attachments.filter((each) => !named.includes(each)),
  };
}

/** Two selections in the same lines need two names, or the second would take the place of the first. */
export function withOwnLabel(draft: Draft, choice: ReferenceChoice): ReferenceChoice {
  const { reference } = choice;
  if (reference.kind !== 'text') return choice;
  const taken = referencesIn(draft).map(({ label }) => label);
  let { label } = choice;
  for (let count = 2; taken.includes(label); count++) label = `${choice.label}#${count}`;
  return { ...choice, label, reference: { ...reference, name: label } };
}

export function pastesIn(draft: Draft): Paste[] {
  return draft.pastes.filter((paste) => draft.text.includes(paste.marker));
}

export function withReference(draft: Draft, choice: DraftReference): Draft {
  return {
    ...draft,
    references: [...draft.references.filter(({ label }) => label !== choice.label), choice],
  };
}

export function withoutReference(draft: Draft, { label }: DraftReference): Draft {
  return { ...draft, text: draft.text.replace(mentionOf(label), '') };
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
  const named = referencesIn(draft);
  return {
    text: pastesIn(draft).reduce((whole, paste) => replacePaste(whole, paste, paste.text), draft).text,
    attachments: [
      ...draft.attachments,
      ...named.flatMap((each) => ('attachment' in each ? each.attachment : [])),
    ],
    references: named.flatMap((each) => ('reference' in each ? each.reference : [])),
  };
}
