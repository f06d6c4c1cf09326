import { t } from '@vscode/l10n';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SessionId } from '../../src/protocol/message.ts';
import type { SessionSummary } from '../../src/protocol/session.ts';
import { showChat } from '../app/page.ts';
import { emptyDraft } from '../composer/draft.ts';
import { addToDraft, changeDraft } from '../composer/drafts.ts';
import { Button } from '../controls/button.tsx';
import { Grid } from '../controls/grid.tsx';
import { consume } from '../controls/keys.ts';
import { TextField } from '../controls/text-field.tsx';
import { pageState } from '../host/page-state.ts';
import { act, sessionId } from '../host/store.ts';
import { SessionRow } from './session-row.tsx';
import './sessions.css';

/** Hidden sessions and other windows post nothing here, so the list asks again while it is open. */
const refreshMs = 2000;

/** A session that was left before its first message is in no list, but its draft must stay within reach. */
function StrayDrafts({ sessions }: { sessions: SessionSummary[] }) {
  const stray = Object.entries(pageState.value.drafts).filter(
    ([id, draft]) =>
      draft.text && id !== sessionId.value && !sessions.some((known) => known.sessionId === id),
  );
  return stray.slice(-3).map(([id, draft]) => (
    <Button
      key={id}
      appearance="link"
      onClick={async () => {
        if (!(await act('newSession'))) return;
        changeDraft(() => emptyDraft, id);
        addToDraft(sessionId.value!, draft);
        showChat();
      }}
    >
      {t('Unsent draft: {0}', draft.text.slice(0, 200))}
    </Button>
  ));
}

export function SessionList() {
  const page = useRef<HTMLDivElement>(null);
  const [sessions, setSessions] = useState<SessionSummary[]>();
  const [query, setQuery] = useState('');

  async function refresh() {
    const listed = (await act('listSessions'))?.result;
    if (listed) setSessions(listed.toSorted((a, b) => b.updatedAt - a.updatedAt));
    return listed;
  }

  // Not after the paint: the host can read the list meanwhile.
  useLayoutEffect(() => {
    void refresh();
    const timer = setInterval(() => void refresh(), refreshMs);
    return () => clearInterval(timer);
  }, []);

  async function remove(id: SessionId) {
    await act('confirmDeleteSession', { sessionId: id });
    const left = await refresh();
    if (left?.every((session) => session.sessionId !== id)) changeDraft(() => emptyDraft, id);
  }

  const firstRow = () => page.current!.querySelector<HTMLElement>('[role="row"][tabindex="0"]');
  function onSearchKey(event: KeyboardEvent) {
    if (event.key !== 'ArrowDown') return;
    consume(event);
    firstRow()?.focus();
  }

  const words = query.toLocaleLowerCase().split(/\s+/);
  const found = sessions?.filter(({ title }) =>
    words.every((word) => title.toLocaleLowerCase().includes(word)),
  );
  return (
    <div ref={page} class="page sessions">
      <div class="session-search" onKeyDown={onSearchKey}>
        <TextField
          label={t('Search sessions')}
          placeholder={t('Search sessions')}
          value={query}
          autoFocus
          onInput={setQuery}
          onEnter={() => firstRow()?.focus()}
        />
      </div>
      {sessions && query === '' && <StrayDrafts sessions={sessions} />}
      {found?.length === 0 && <p class="muted">{query ? t('No session matches.') : t('No sessions yet.')}</p>}
      {found && found.length > 0 && (
        <Grid
          key={query}
          label={t('Sessions')}
          class="session-list"
          items={found}
          keyOf={(session) => session.sessionId}
          rowHeight={44}
        >
          {(session, _index, rowProps) => (
            <SessionRow
              key={session.sessionId}
              session={session}
              onRenamed={refresh}
              onDelete={() => remove(session.sessionId)}
              {...rowProps}
            />
          )}
        </Grid>
      )}
    </div>
  );
}
