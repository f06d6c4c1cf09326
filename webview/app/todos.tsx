import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import { Icon } from '../controls/icon.tsx';
import { formatNumber } from '../host/locale.ts';
import { status } from '../host/store.ts';

const icons = { pending: 'circle-large', active: 'record', done: 'pass' };

export function Todos() {
  const [open, setOpen] = useState(false);
  const { todos } = status.value!;
  const done = todos.filter((todo) => todo.status === 'done').length;
  // A finished list would otherwise stay under every later task.
  if (done === todos.length) return null;
  const names = { pending: t('To do:'), active: t('In progress:'), done: t('Done:') };
  return (
    <div class="todos" data-testid="todos">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        <strong>{t('Todos {0}/{1}', formatNumber(done), formatNumber(todos.length))}</strong>
        {!open && <span class="ellipsis muted">{todos.find((todo) => todo.status === 'active')?.text}</span>}
      </button>
      {open && (
        <ul tabIndex={0} aria-label={t('Todos')}>
          {todos.map((todo, index) => (
            <li key={index} class={`todo-${todo.status}`}>
              <Icon name={icons[todo.status]} />
              <span class="visually-hidden">{names[todo.status]}</span>
              {todo.text}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
