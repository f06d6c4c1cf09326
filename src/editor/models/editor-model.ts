import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { fatal, isOverflow } from '../../models/errors.ts';
import { estimateUsage } from '../../models/estimate.ts';
import type {
  InputPart,
  Model,
  ModelError,
  ModelRequest,
  Reply,
  ResolveModel,
  StreamOptions,
} from '../../models/model.ts';
import { withSafeguards } from '../../models/safeguards.ts';
import { splitModelId } from '../../models/sources.ts';
import type { AssistantPart } from '../../protocol/events.ts';

/** The editor sets `capabilities`, though its stable typings don't name it yet. */
export type EditorChat = vscode.LanguageModelChat & {
  capabilities?: { supportsImageToText?: boolean; supportsToolCalling?: boolean };
};

export function editorModelId({ vendor, id }: EditorChat): string {
  return `editor/${vendor}/${id}`;
}

export async function resolveEditorModel(modelId: string): ReturnType<ResolveModel> {
  const [vendor, id] = splitModelId(splitModelId(modelId)[1]);
  const [chat] = vendor && id ? await vscode.lm.selectChatModels({ vendor, id }) : [];
  return chat ? { model: withSafeguards(editorModel(chat)) } : { error: notOffered(id || vendor) };
}

function editorModel(chat: EditorChat): Model {
  return {
    id: editorModelId(chat),
    contextWindow: chat.maxInputTokens,
    async stream(request, options) {
      const content: AssistantPart[] = [];
      const ending = await endingOf(chat, request, options, content);
      const usage = estimateUsage(request, content);
      const wasRefused = ending.stop === 'error' && content.length === 0;
      return { ...ending, content, usage: wasRefused ? { ...usage, input: 0 } : usage };
    },
  };
}

type Ending = { stop: 'end' | 'aborted' } | Pick<Extract<Reply, { stop: 'error' }>, 'stop' | 'error'>;

/** Ends as soon as the signal does, since the editor may not pass a cancellation on once a reply has begun. */
async function endingOf(
  chat: EditorChat,
  request: ModelRequest,
  { signal, onDelta }: StreamOptions,
  content: AssistantPart[],
): Promise<Ending> {
  if (signal.aborted) return { stop: 'aborted' };
  const cancellation = new vscode.CancellationTokenSource();
  const { promise: aborted, resolve } = Promise.withResolvers<Ending>();
  const abort = () => {
    resolve({ stop: 'aborted' });
    cancellation.cancel();
  };

  async function read(): Promise<Ending> {
    const messages = toEditorMessages(request, chat.capabilities?.supportsImageToText ?? true);
    const tools = request.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: parameters,
    }));
    const justification = t('Tiller sends your prompts, and the files that it reads, to this model.');
    const { stream } = await chat.sendRequest(messages, { tools, justification }, cancellation.token);
    for await (const part of stream) {
      if (signal.aborted) break;
      if (part instanceof vscode.LanguageModelToolCallPart) {
        content.push({ type: 'call', id: part.callId, name: part.name, args: { ...part.input } });
      } else if (part instanceof vscode.LanguageModelTextPart && part.value) {
        const last = content.at(-1);
        if (last?.type === 'text') last.text += part.value;
        else content.push({ type: 'text', text: part.value });
        onDelta('text', part.value);
      }
    }
    return { stop: 'end' };
  }

  signal.addEventListener('abort', abort);
  try {
    return await Promise.race([aborted, read()]);
  } catch (error) {
    return {
      stop: 'error',
      error: explain(error instanceof Error ? error : new Error(String(error)), chat.name),
    };
  } finally {
    signal.removeEventListener('abort', abort);
    cancellation.dispose();
  }
}

function notOffered(name: string): ModelError {
  return fatal(
    t('The editor did not offer the model "{0}"; sign in to its provider, or choose another.', name),
    'select-model',
  );
}

/** The names `ChatQuotaExceeded` and `ChatRateLimited` are Copilot's. */
function explain({ name, message, code }: Error & { code?: string }, model: string): ModelError {
  const detail = message.replace(/\s+/g, ' ').slice(0, 300);
  if (code === 'NoPermissions')
    return fatal(
      t('Tiller was not allowed to use {0}; try again and choose Allow, or choose another model.', model),
      'select-model',
    );
  if (code === 'NotFound') return notOffered(model);
  if (code === 'Blocked' || name === 'ChatQuotaExceeded')
    return fatal(
      t('The quota for {0} was used up, or its use was blocked: {1}', model, detail),
      'select-model',
    );
  if (name === 'ChatRateLimited')
    return { kind: 'transient', message: t('{0} is limiting requests: {1}', model, detail) };
  if (isOverflow(message) || /exceeds token limit/i.test(message))
    return {
      kind: 'context-overflow',
      message: t('The conversation is too long for this model: {0}', detail),
    };
  // Each request may count against a quota, so only what is known to pass is tried again.
  const passes = /rate.?limit|overloaded|server error|network|ECONN|net::ERR|timed? ?out|\b50[0234]\b/i.test(
    message,
  );
  return { kind: passes ? 'transient' : 'fatal', message: t('{0} failed to reply: {1}', model, detail) };
}

const { LanguageModelChatMessage: Message, LanguageModelTextPart: Text } = vscode;

/** The editor's API has no system role and no reasoning, and takes tool results in a user message. */
function toEditorMessages(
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
