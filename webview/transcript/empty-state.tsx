import { t } from '@vscode/l10n';
import { Icon } from '../controls/icon.tsx';

export function EmptyState() {
  const ways = [
    { icon: 'list-ordered', name: t('Queue'), effect: t('Lines up a message to run after this turn.') },
    { icon: 'arrow-up', name: t('Steer'), effect: t('Corrects the running turn without stopping it.') },
    { icon: 'play', name: t('Send Now'), effect: t('Stops the turn and runs a queued message instead.') },
  ];
  return (
    <section class="empty-state" aria-labelledby="empty-state-title" tabIndex={0}>
      <div>
        <Icon name="compass" />
        <h2 id="empty-state-title">{t('What shall we work on?')}</h2>
        <p class="muted">{t('Describe a task, and keep talking while Tiller works.')}</p>
        <dl>
          {ways.map(({ icon, name, effect }) => (
            <div key={icon}>
              <dt>
                <Icon name={icon} />
                {name}
              </dt>
              <dd class="muted">{effect}</dd>
            </div>
          ))}
        </dl>
      </div>
    </section>
  );
}
