import { t } from '@vscode/l10n';
import type { UserMessage } from '../protocol/message.ts';
import type { Entry } from '../protocol/transcript.ts';
import { loggedMessages } from './messages.ts';
import type { Session } from './session.ts';

/** The whole conversation, and what is still pending, as Markdown. */
export function exportMarkdown(session: Session): string {
  const whole = new Map(loggedMessages(session).map((message) => [message.id, message]));
  const { title, inbox } = session.current.journal.state;
  const blocks = [
    `# ${title || t('New session')}`,
    ...session.entries(0).flatMap((entry) => blocksOf(entry, whole)),
    ...inbox.items.flatMap((item) => messageBlocks(t('Queued'), item.message)),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function blocksOf(entry: Entry, whole: Map<string, UserMessage>): string[] {
  switch (entry.kind) {
    case 'user':
      return messageBlocks(
        entry.steering ? t('Steering') : t('You'),
        whole.get(entry.message.id) ?? entry.message,
      );
    case 'assistant':
      return entry.text ? ['## Tiller', entry.text] : [];
    case 'call': {
      const { name, title, status, diff, output } = entry.call;
      return [fenced([`${name} ${title} (${status})`, diff ?? output].filter(Boolean).join('\n\n'))];
    }
    case 'note':
      return [`> ${entry.text}`];
    case 'context':
      return [`> ${entry.change === 'cleared' ? t('Context cleared') : t('Context compacted')}`];
    case 'turn-end': {
      const { ending, files } = entry.turn;
      const changed = files.map((file) => `- ${file.name} +${file.added} -${file.removed}`).join('\n');
      return [changed, ending.outcome === 'failed' ? `> ${ending.failure.message}` : ''];
    }
    case 'run-summary':
      return [];
  }
}

function messageBlocks(heading: string, { sender, text, attachments }: UserMessage): string[] {
  return [`## ${sender ?? heading}`, text, attachments.map(({ name }) => `- ${name}`).join('\n')];
}

/** The fence is longer than any run of backticks inside it. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
