import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import { Banner } from '../controls/banner.tsx';
import { Button } from '../controls/button.tsx';
import { IconButton } from '../controls/icon-button.tsx';
import { formatNumber } from '../host/locale.ts';
import { act, environment, status } from '../host/store.ts';
import { showChat, shownPage, showPage } from './page.ts';
import { UsageButton, UsageDetails } from './usage.tsx';

/** New Session, Switch Session and Settings are in the view's own title bar. */
export function Header() {
  const [usageOpen, setUsageOpen] = useState(false);
  const { title, readOnly, damagedRecords } = status.value!;
  const waiting = environment.value?.othersNeedYou ?? 0;
  const chat = shownPage.value === 'chat';
  const heading = { chat: title || t('New session'), sessions: t('Sessions'), settings: t('Settings') }[
    shownPage.value
  ];
  return (
    <header class="app-header">
      <div class="title-bar">
        {!chat && <IconButton icon="arrow-left" label={t('Back to the conversation')} onClick={showChat} />}
        <h1 class="ellipsis" title={heading}>
          {heading}
        </h1>
        {chat && <UsageButton open={usageOpen} toggle={() => setUsageOpen(!usageOpen)} />}
        {chat && waiting > 0 && (
          <IconButton
            icon="bell-dot"
            label={t('Other sessions that need you: {0}', formatNumber(waiting))}
            onClick={() => showPage('sessions')}
          >
            <span class="count-badge">{formatNumber(waiting)}</span>
          </IconButton>
        )}
      </div>
      {chat && usageOpen && <UsageDetails />}
      {chat && readOnly && (
        <Banner kind="info" icon="lock" text={t('Another window has this session, so it is read-only here.')}>
          <Button data-testid="take-over" onClick={() => act('takeOver').then(showChat)}>
            {t('Take over')}
          </Button>
        </Banner>
      )}
      {chat && damagedRecords > 0 && (
        <Banner
          kind="warning"
          data-testid="damage-report"
          text={t(
            'Damaged records in this session’s log: {0}. Everything else is intact.',
            formatNumber(damagedRecords),
          )}
        />
      )}
    </header>
  );
}
