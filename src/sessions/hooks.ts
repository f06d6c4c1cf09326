import { t } from '@vscode/l10n';
import { requireSendable } from '../inbox/items.ts';
import { messageOf } from '../protocol/errors.ts';
import { type SessionId, slashCommandOf, type UserMessage } from '../protocol/message.ts';

export type HookResult =
  | undefined
  | { action: 'allow' }
  | { action: 'rewrite'; text: string }
  | { action: 'refuse'; reason: string };

export type PromptHook = (prompt: {
  sessionId: SessionId;
  text: string;
  sender?: string;
}) => HookResult | Promise<HookResult>;

const hookTimeoutMs = 10_000;

/** Passes a claimed prompt through each hook in turn. One that throws or hangs refuses it, so it is a row again. */
export async function submitPrompt(
  hooks: Iterable<PromptHook>,
  sessionId: SessionId,
  message: UserMessage,
): Promise<UserMessage> {
  if (slashCommandOf(message)) return message;
  let { text } = message;
  for (const hook of hooks) {
    const result = await callHook(hook, { sessionId, text, sender: message.sender });
    if (result?.action === 'refuse')
      throw new Error(t('An extension refused the prompt: {0}', result.reason));
    if (result?.action === 'rewrite') text = result.text;
  }
  return text === message.text ? message : requireSendable({ ...message, text });
}

async function callHook(hook: PromptHook, prompt: Parameters<PromptHook>[0]): Promise<HookResult> {
  const timeout = Promise.withResolvers<never>();
  const timer = setTimeout(() => timeout.reject(new Error(t('It did not answer in time.'))), hookTimeoutMs);
  try {
    return await Promise.race([hook(prompt), timeout.promise]);
  } catch (error) {
    throw new Error(t('An extension failed to look at the prompt: {0}', messageOf(error)), { cause: error });
  } finally {
    clearTimeout(timer);
  }
}
