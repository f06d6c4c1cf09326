import { t } from '@vscode/l10n';
import type { ApprovalCard, Verdict } from '../../../src/protocol/turn.ts';
import { Button } from '../../controls/button.tsx';
import { Icon } from '../../controls/icon.tsx';
import { TextField } from '../../controls/text-field.tsx';
import { formatList } from '../../host/locale.ts';
import { act, readOnly } from '../../host/store.ts';
import { Diff } from '../diff.tsx';
import { Exact } from '../exact.tsx';
import { useAnswer } from './use-answer.ts';
import { useCardDraft } from './use-card-draft.ts';

export function Approval({ cardId, card }: { cardId: string; card: ApprovalCard }) {
  const [reason, setReason] = useCardDraft(cardId, '');
  const answer = useAnswer();
  const decide = (verdict: Verdict) => answer(() => act('answerApproval', { cardId, ...verdict }));
  const deny = () => decide({ decision: 'deny', reason: reason.trim() || undefined });
  const always = card.always?.length ? card.always : undefined;
  const disabled = readOnly.value;

  return (
    <div class="card" role="group" aria-label={t('Approval')} data-testid="approval">
      <div class="card-body" tabIndex={0}>
        <p class="card-title">
          <Icon name="shield" />
          <span>
            <Exact text={card.title} />
          </span>
        </p>
        {card.reason && (
          <p class="aside muted">
            <Exact text={card.reason} />
          </p>
        )}
        {card.detail !== undefined && (
          <pre class="card-detail">
            <Exact text={card.detail} />
          </pre>
        )}
        {card.diffs?.map(({ path, diff }, index) => (
          <div key={index}>
            <p class="aside">
              <Exact text={path} />
            </p>
            <Diff diff={diff} />
          </div>
        ))}
        {always && (
          <p class="aside muted">
            <Exact text={t('"Always allow" covers, in this workspace: {0}', formatList(always))} />
          </p>
        )}
      </div>
      <TextField
        label={t('Reason for denying')}
        placeholder={t('Why deny? (optional)')}
        data-testid="approval-reason"
        value={reason}
        disabled={disabled}
        onInput={(typed) => setReason(() => typed)}
        onEnter={() => reason.trim() && deny()}
      />
      <div class="transcript-buttons">
        <Button
          data-testid="approval-allow"
          disabled={disabled}
          onClick={() => decide({ decision: 'allow' })}
        >
          {t('Allow once')}
        </Button>
        {always && (
          <Button
            appearance="secondary"
            data-testid="approval-always"
            disabled={disabled}
            onClick={() => decide({ decision: 'always' })}
          >
            {t('Always allow')}
          </Button>
        )}
        <Button appearance="secondary" data-testid="approval-deny" disabled={disabled} onClick={deny}>
          {t('Deny')}
        </Button>
      </div>
    </div>
  );
}
