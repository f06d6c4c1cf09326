import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './controls/controls.css';
import { render } from 'preact';
import { startAnnouncing } from './app/announcements.ts';
import { App } from './app/app.tsx';
import { runCommand } from './app/commands.ts';
import { returnToChatOnActivity } from './app/page.ts';
import { receiveReturnedMessages } from './composer/returned.ts';
import { recoverUnacknowledged } from './composer/submit.ts';
import { onHostMessage } from './host/bridge.ts';
import { act } from './host/store.ts';

void act('ready').then(recoverUnacknowledged);
onHostMessage((message) => message.type === 'command' && runCommand(message.command));
receiveReturnedMessages();
startAnnouncing();
returnToChatOnActivity();
render(<App />, document.body);
