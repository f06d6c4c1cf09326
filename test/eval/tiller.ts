import type { Model, ResolveModel } from '../../src/models/model.ts';
import type { SessionEvent } from '../../src/protocol/events.ts';
import { endpointModels } from '../support/models.ts';
import { openTestSessions } from '../support/session.ts';
import { folderWorkspace } from '../support/workspace.ts';
import type { Agent, Setup } from './agent.ts';
import type { Entry } from './transcript.ts';

/** Tiller's own loop and tools, with no editor, in the mode that asks nothing. */
export async function startTiller(setup: Setup): Promise<Agent> {
  const test = openTestSessions({
    settings: { model: setup.target.id, mode: 'full', retryBudgetSeconds: 120 },
    workspace: folderWorkspace(setup.project),
    resolveModel: watchedModels(setup),
  });
  await test.call('configureSession', { thinking: 'off' });
  const notStarted = new Set<string>();
  test.sessions.subscribe((_session, notification) => {
    if (notification.kind === 'event') entriesOf(notification.event, notStarted).forEach(setup.record);
  });

  const status = () => test.session.status();
  return {
    async run(text) {
      await test.call('prompt', { text, intent: 'send' });
      while (status().running) {
        await test.until(() => !status().running || status().cards.length > 0);
        const [{ id: cardId, card } = {}] = status().cards;
        if (card?.kind === 'approval') await test.call('answerApproval', { cardId, decision: 'allow' });
        else if (card)
          await test.call('answerQuestion', { cardId, answers: card.questions.map(() => ['You decide.']) });
      }
    },
    steer: (text) => test.call('prompt', { text, intent: 'steer' }),
    stop: () => test.call('stop'),
    close: () => test.dispose(),
  };
}

function watchedModels({ target: { endpoint, key }, beforeRequest, record }: Setup): ResolveModel {
  const resolve = endpointModels(endpoint ? [endpoint] : [], key);
  const watch = (model: Model): Model => ({
    id: model.id,
    contextWindow: model.contextWindow,
    async stream(request, options) {
      if (!(await beforeRequest())) return model.stream(request, { ...options, signal: AbortSignal.abort() });
      const reply = await model.stream(request, options);
      // The log has no reply where all that came was an unfinished call.
      if (reply.stop === 'length' && reply.content.length === 0)
        record({ type: 'reply', text: '', calls: [], cut: true });
      return reply;
    },
  });
  return async (id) => {
    const found = await resolve(id);
    return 'model' in found ? { model: watch(found.model) } : found;
  };
}

function entriesOf(event: SessionEvent, notStarted: Set<string>): Entry[] {
  switch (event.type) {
    case 'user/message':
    case 'steering/message':
      return [{ type: 'user', text: event.message.text }];
    case 'assistant/message': {
      const text = event.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
      const calls = event.content.filter((part) => part.type === 'call');
      return [{ type: 'reply', text, calls, cut: !!event.cut }];
    }
    case 'call/update':
      if (event.call.status === 'not-started') notStarted.add(event.call.callId);
      return [];
    case 'call/result':
      return [
        { type: 'result', text: event.text, isError: !!event.isError && !notStarted.has(event.callId) },
      ];
    case 'notice':
      return [{ type: 'notice', text: event.text }];
    case 'usage': {
      const { input, cacheRead, cacheWrite, output } = event.usage;
      return [{ type: 'usage', input: input + cacheRead + cacheWrite, output }];
    }
    case 'turn/end':
      return event.ending.outcome === 'failed' ? [{ type: 'error', text: event.ending.failure.message }] : [];
    default:
      return [];
  }
}
