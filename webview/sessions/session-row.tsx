import { t } from '@vscode/l10n';
import { useRef, useState } from 'preact/hooks';
import type { SessionSummary } from '../../src/protocol/session.ts';
import { showChat } from '../app/page.ts';
import type { RowProps } from '../controls/grid.tsx';
import { IconButton } from '../controls/icon-button.tsx';
import { Icon } from '../controls/icon.tsx';
import { useKeptFocus } from '../controls/kept-focus.ts';
import { consume } from '../controls/keys.ts';
import { TextField } from '../controls/text-field.tsx';
import { formatAge, formatDateTime, formatNumber } from '../host/locale.ts';
import { act, sessionId as shownId } from '../host/store.ts';

function describeState(state: SessionSummary['state']): [icon: string, name?: string] {
  switch (state) {
    case 'idle':
      return ['comment'];
    case 'running':
      return ['loading', t('Running')];
    case 'needs-you':
      return ['bell-dot', t('Needs you')];
    case 'held':
      return ['debug-pause', t('Held')];
    case 'elsewhere':
      return ['lock', t('In another window')];
    case 'too-new':
      return ['warning', t('Needs a newer Tiller')];
  }
}

interface SessionRowProps extends RowProps {
  session: SessionSummary;
  onRenamed: () => unknown;
  onDelete: () => unknown;
}

export function SessionRow({ session, onRenamed, onDelete, ...rowProps }: SessionRowProps) {
  const { sessionId, state, rows, updatedAt } = session;
  const element = useRef<HTMLDivElement>(null);
  const [newTitle, setNewTitle] = useState<string>();
  const [icon, stateName] = describeState(state);
  const title = session.title || t('New session');
  useKeptFocus(element, () => element.current!.focus());

  const open = async () => (await act('showSession', { sessionId })) && showChat();
  const beginRename = () => setNewTitle(session.title);

  async function rename(typed: string) {
    if (typed && !(await act('configureSession', { sessionId, title: typed }))) return;
    await onRenamed();
    setNewTitle(undefined);
  }

  function onKeyDown(event: KeyboardEvent) {
    const action = { Enter: open, F2: beginRename, Delete: onDelete }[event.key];
    if (!action || event.target !== event.currentTarget) return;
    consume(event);
    action();
  }

  const button = (name: string, label: string, run: () => unknown) => (
    <IconButton icon={name} label={label} tabIndex={-1} onClick={() => void run()} />
  );

  return (
    <div
      ref={element}
      class={`session-row ${state}`}
      data-testid="session-entry"
      aria-current={sessionId === shownId.value}
      onKeyDown={onKeyDown}
      {...rowProps}
    >
      {newTitle === undefined ? (
        <>
          <div role="gridcell" class="session-summary" onClick={() => void open()}>
            <Icon name={icon} spin={state === 'running'} />
            <span class="session-title ellipsis" title={title}>
              {title}
            </span>
            <span class="session-facts" title={formatDateTime(updatedAt)}>
              {[stateName, rows > 0 && t('{0} queued', formatNumber(rows)), formatAge(updatedAt)]
                .filter(Boolean)
                .join(' · ')}
            </span>
          </div>
          <div role="gridcell" class="session-actions">
            {button('edit', t('Rename'), beginRename)}
            {button('export', t('Export to Markdown'), () => act('openExport', { sessionId }))}
            {button('trash', t('Delete'), onDelete)}
          </div>
        </>
      ) : (
        <div role="gridcell" class="session-rename">
          <TextField
            label={t('Session title')}
            value={newTitle}
            autoFocus
            onInput={setNewTitle}
            onEnter={() => rename(newTitle.trim())}
            onEscape={() => setNewTitle(undefined)}
          />
          {button('check', t('Save'), () => rename(newTitle.trim()))}
          {button('close', t('Cancel'), () => setNewTitle(undefined))}
        </div>
      )}
    </div>
  );
}
