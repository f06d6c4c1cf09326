import type { Blobs } from '../log/blobs.ts';
import type { InputPart } from '../models/model.ts';
import type { StoredImage } from '../protocol/events.ts';
import type { Attachment, BlobId, UserMessage } from '../protocol/message.ts';

/** A message as a model or an outside agent reads it. The user's own words get no wrapper. */
export function inputParts({ text, attachments, sender }: UserMessage, blobs: Blobs): InputPart[] {
  const parts = attachments.map((attachment) => attachmentPart(attachment, blobs));
  if (!text.trim()) return parts;
  const words =
    sender === undefined
      ? text
      : tagged('message', 'from', sender, `This was sent by a program. It is not the user's.\n\n${text}`);
  return [{ type: 'text', text: words }, ...parts];
}

/** Text from Tiller itself, which travels in the user's role and must not pass for the user's. */
export function noticeText(label: string, text: string): string {
  return tagged('notice', 'label', label, text);
}

export function imagePart({ blob, mimeType }: StoredImage, blobs: Blobs): InputPart {
  const bytes = read(blob, blobs);
  if (!bytes) return { type: 'text', text: '[An image that is no longer available.]' };
  return { type: 'image', mimeType, base64: bytes.toString('base64') };
}

function attachmentPart(attachment: Attachment, blobs: Blobs): InputPart {
  if (attachment.kind === 'image') return imagePart(attachment, blobs);
  const text = read(attachment.blob, blobs)?.toString() ?? '[This attachment is no longer available.]';
  return { type: 'text', text: tagged('attachment', 'name', attachment.name, text) };
}

/** A lost blob must not make every later request of the session fail. */
function read(blob: BlobId, blobs: Blobs): Buffer | undefined {
  try {
    return blobs.get(blob);
  } catch {
    return undefined;
  }
}

/** The body can't close the tag and carry on as the user. */
function tagged(tag: string, attribute: string, value: string, body: string): string {
  const inert = body.replaceAll(new RegExp(`</(?=${tag}\\b)`, 'gi'), '<\\/');
  return `<${tag} ${attribute}=${JSON.stringify(value)}>\n${inert}\n</${tag}>`;
}
