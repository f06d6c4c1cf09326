import type { PanelCommand } from '../../src/protocol/panel.ts';
import { addReferences } from '../composer/drafts.ts';
import { submit } from '../composer/submit.ts';
import { showChat, showPage } from './page.ts';

export function runCommand(command: PanelCommand): void {
  switch (command.name) {
    case 'focus':
      return showChat();
    case 'submit':
      return submit('enter');
    case 'submitAlternate':
      return submit('alternate');
    case 'addToQueue':
      return submit('queue');
    case 'showSessions':
      return showPage('sessions');
    case 'showSettings':
      return showPage('settings');
    case 'addReferences':
      addReferences(command.choices);
      return showChat();
  }
}
