import type { ContentBlock } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { UserMessage } from '../../protocol/message.ts';
import { inputParts } from '../message-text.ts';
import type { Agent } from './agent.ts';
import type { TurnContext } from './turn-context.ts';

/** The messages come first: an agent looks for its slash commands at the very start. */
export function promptOf(
  { session, turn }: TurnContext,
  agent: Agent,
  messages: readonly UserMessage[],
  notices: string[],
): ContentBlock[] {
  const parts = messages.flatMap((message) => inputParts(message, session.blobs));
  if (!agent.takesImages && parts.some(({ type }) => type === 'image'))
    turn.record({ type: 'note', text: t('This agent takes no images, so they were left out.') });
  return [
    ...parts.map((part): ContentBlock => {
      if (part.type === 'text') return { type: 'text', text: part.text };
      if (agent.takesImages) return { type: 'image', mimeType: part.mimeType, data: part.base64 };
      return { type: 'text', text: '[An image was left out.]' };
    }),
    ...notices.map((text): ContentBlock => ({ type: 'text', text })),
  ];
}
