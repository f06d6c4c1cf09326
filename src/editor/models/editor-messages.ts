import * as vscode from 'vscode';
import type { InputPart, ModelRequest } from '../../models/model.ts';

const { LanguageModelChatMessage: Message, LanguageModelTextPart: Text } = vscode;

/** The editor's API has no system role and no reasoning, and takes tool results in a user message. */
export function toEditorMessages(
  { system, messages }: ModelRequest,
  takesImages: boolean,
): vscode.LanguageModelChatMessage[] {
  const toInput = (part: InputPart) => {
    if (part.type === 'text') return new Text(part.text);
    if (!takesImages) return new Text('(image omitted: model does not support images)');
    return new vscode.LanguageModelDataPart(Buffer.from(part.base64, 'base64'), part.mimeType);
  };
  const converted = system ? [Message.User(system)] : [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') {
      converted.push(Message.User(message.content.map(toInput)));
    } else if (message.role === 'tool') {
      const result = new vscode.LanguageModelToolResultPart(message.callId, message.content.map(toInput));
      if (messages[index - 1]?.role === 'tool') converted.at(-1)?.content.push(result);
      else converted.push(Message.User([result]));
    } else {
      const parts = message.content
        .filter((part) => part.type !== 'reasoning')
        .map((part) =>
          part.type === 'text'
            ? new Text(part.text)
            : new vscode.LanguageModelToolCallPart(part.id, part.name, part.args),
        );
      if (parts.length > 0) converted.push(Message.Assistant(parts));
    }
  }
  return converted;
}
