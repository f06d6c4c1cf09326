import type { Blobs } from '../../log/blobs.ts';
import type { InputPart, ModelMessage } from '../../models/model.ts';
import type { AssistantPart, StoredImage, ToolCall } from '../../protocol/events.ts';
import type { UserMessage } from '../../protocol/message.ts';
import { imagePart, inputParts, noticeText } from '../message-text.ts';

// Blobs are read when a request first needs them, so opening a session skips those that were compacted away.

export function userMessage(message: UserMessage, blobs: Blobs): ModelMessage {
  let content: InputPart[] | undefined;
  return {
    role: 'user',
    get content() {
      return (content ??= inputParts(message, blobs));
    },
  };
}

export function toolMessage(
  call: ToolCall,
  { text, images = [], isError = false }: { text: string; images?: StoredImage[]; isError?: boolean },
  blobs: Blobs,
): ModelMessage {
  let content: InputPart[] | undefined;
  return {
    role: 'tool',
    callId: call.id,
    name: call.name,
    isError,
    get content() {
      return (content ??= [
        { type: 'text', text: text.trim() ? text : '(no output)' },
        ...images.map((image) => imagePart(image, blobs)),
      ]);
    },
  };
}

export function noticeMessage(label: string, text: string): ModelMessage {
  return { role: 'user', content: [{ type: 'text', text: noticeText(label, text) }] };
}

/** Reasoning alone is no reply, and providers refuse to take it back as one. */
export function saysSomething(content: readonly AssistantPart[]): boolean {
  return content.some((part) => part.type === 'call' || (part.type === 'text' && part.text.trim() !== ''));
}
