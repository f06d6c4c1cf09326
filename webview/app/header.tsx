import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import { Banner } from '../controls/banner.tsx';
import { Button } from '../controls/button.tsx';
import { IconButton } from '../controls/icon-button.tsx';
import { formatNumber } from '../host/locale.ts';
import { act, environment, status } from '../host/store.ts';
import { type Page, showChat, shownPage } from './page.ts';
import { UsageButton, UsageDetails } from './usage.tsx';

function PageButton({
  page,
  icon,
  label,
  count = 0,
}: {
  page: Page;
  icon: string;
  label: string;
  count?: number;
}) {
  const shown = shownPage.value === page;
  return (
    <IconButton
      icon={icon}
      label={label}
      data-testid={`show-${page}`}
      aria-pressed={shown}
      onClick={() => (shown ? showChat() : (shownPage.value = page))}
    >
      {count > 0 && <span class="count-badge">{formatNumber(count)}</span>}
    </IconButton>
  );
}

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
        <IconButton
          icon="add"
          label={t('New Session')}
          onClick={() => void act('newSession').then(showChat)}
        />
        <PageButton
          page="sessions"
          icon="history"
          label={waiting > 0 ? t('Sessions ({0} waiting for you)', formatNumber(waiting)) : t('Sessions')}
          count={waiting}
        />
        <PageButton page="settings" icon="gear" label={t('Settings')} />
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
            "Damaged records in this session's log: {0}. Everything else is intact.",
            formatNumber(damagedRecords),
          )}
        />
      )}
    </header>
  );
}
