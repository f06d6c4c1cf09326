export type SessionId = string;
export type TurnId = string;
export type MessageId = string;
export type InboxItemId = string;
export type CallId = string;
/** The SHA-256, in hex, of bytes that are stored beside a session's log. */
export type BlobId = string;

export type Intent = 'send' | 'queue' | 'steer';

export const limits = {
  rows: 1000,
  textBytes: 1024 * 1024,
  /** Of all the messages that are pending in one session. */
  queueCharacters: 20 * 1024 * 1024,
  attachmentBytes: 20 * 1024 * 1024,
};

/** An image, or the text of a reference as it was when the message was sent. */
export interface Attachment {
  kind: 'image' | 'text';
  name: string;
  mimeType: string;
  blob: BlobId;
  size: number;
}

/** What the user sent. Immutable: editing a row gives it a new message. */
export interface UserMessage {
  readonly id: MessageId;
  readonly text: string;
  readonly attachments: readonly Attachment[];
  /** Set when a producer (the API, a failed task) sent it rather than the user. */
  readonly sender?: string;
  readonly key?: string;
}

export interface SlashCommand {
  name: 'compact' | 'clear';
  argument: string;
}

/** The built-in command that a message is, if any. All other text is a prompt, whatever it starts with. */
export function slashCommandOf(message: Pick<UserMessage, 'text' | 'sender'>): SlashCommand | undefined {
  if (message.sender !== undefined) return undefined;
  const text = message.text.trim();
  if (text === '/clear') return { name: 'clear', argument: '' };
  if (/^\/compact(\s|$)/.test(text))
    return { name: 'compact', argument: text.slice('/compact'.length).trim() };
  return undefined;
}
