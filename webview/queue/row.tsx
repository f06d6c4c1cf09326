import { t } from '@vscode/l10n';
import { useEffect, useRef } from 'preact/hooks';
import { type QueueItem, rowsOf } from '../../src/protocol/queue.ts';
import { focusComposer } from '../composer/input.ts';
import { describeIntent, describeMode, modelName } from '../composer/labels.ts';
import { Icon, IconButton } from '../controls/controls.tsx';
import { type RowProps, useKeptFocus } from '../controls/grid.tsx';
import { consume } from '../controls/keys.ts';
import { coarsePointer } from '../controls/media.ts';
import { Menu, type MenuItem } from '../controls/menu.tsx';
import { formatList, formatNumber } from '../host/locale.ts';
import { queue, readOnly } from '../host/store.ts';
import { actionForKey, actionsOf, menuOf, moveRow } from './row-actions.ts';
import { RowEditor } from './row-editor.tsx';

function useDrag(element: { current: HTMLElement | null }, itemId: string, enabled: boolean): void {
  useEffect(() => {
    if (!enabled) return undefined;
    const row = element.current!;
    const registered = import('./drag.ts').then(({ makeDraggable }) =>
      makeDraggable(row, itemId, (dragged, below) => {
        const rows = rowsOf(queue.peek()!);
        const indexOf = (id: string) => rows.findIndex((other) => other.id === id);
        if (indexOf(itemId) >= 0) void moveRow(rows, indexOf(dragged), indexOf(itemId) + Number(below));
      }),
    );
    return () => void registered.then((unregister) => unregister());
  }, [itemId, enabled]);
}

function Tag({ icon, text, title }: { icon: string; text: string; title: string }) {
  return (
    <span class="row-tag" title={title}>
      <Icon name={icon} />
      <span class="ellipsis" aria-hidden="true">
        {text}
      </span>
      <span class="visually-hidden">{title}</span>
    </span>
  );
}

function Text({ row: { preview, truncated, sender, attachments = [], model, mode } }: { row: QueueItem }) {
  const text = truncated ? `${preview}…` : preview;
  const modeName = mode && describeMode(mode).name;
  return (
    <div role="gridcell" class="row-text" title={text}>
      {sender && <Tag icon="plug" text={sender} title={t('From {0}', sender)} />}
      {attachments.length > 0 && (
        <Tag
          icon="attach"
          text={formatNumber(attachments.length)}
          title={t('Attached: {0}', formatList(attachments.map(({ name }) => name)))}
        />
      )}
      {model && <Tag icon="sparkle" text={modelName(model)} title={t('Model: {0}', model)} />}
      {modeName && <Tag icon="shield" text={modeName} title={t('Mode: {0}', modeName)} />}
      {text}
    </div>
  );
}

function Action(props: { action: MenuItem; icon: string; id: string; title?: string; labelled?: boolean }) {
  const { label, shortcut = '', disabled, run } = props.action;
  return (
    <IconButton
      icon={props.icon}
      label={label}
      title={t('{0} ({1})', props.title ?? label, shortcut)}
      class={props.labelled ? 'labelled' : ''}
      data-testid={`queue-entry-${props.id}`}
      tabIndex={-1}
      disabled={disabled}
      onClick={() => void run()}
    />
  );
}

export function Row({ rows, index, ...rowProps }: { rows: QueueItem[]; index: number } & RowProps) {
  const element = useRef<HTMLDivElement>(null);
  const row = rows[index]!;
  const editing = row.editDraft !== undefined && !readOnly.value;
  const actions = actionsOf(rows, index);
  useDrag(element, row.id, !editing && !readOnly.value && !coarsePointer.value);
  useKeptFocus(element, () => (element.current!.querySelector('textarea') ?? element.current!).focus());

  function openMenu(event: Event) {
    consume(event);
    element.current!.querySelector<HTMLElement>('[aria-haspopup][aria-expanded="false"]')?.click();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'F10' && event.shiftKey) return openMenu(event);
    const name = actionForKey(event);
    if (!name && event.key !== 'Escape') return;
    consume(event);
    if (!name) focusComposer();
    else if (!actions[name].disabled) actions[name].run();
  }

  if (editing)
    return (
      <div ref={element} class="queue-row editing" data-testid="queue-entry" {...rowProps}>
        <RowEditor row={row} />
      </div>
    );

  return (
    <div
      ref={element}
      class="queue-row"
      data-testid="queue-entry"
      onKeyDown={onKeyDown}
      onContextMenu={openMenu}
      {...rowProps}
    >
      <Text row={row} />
      <div role="gridcell" class="row-actions">
        <span class="row-rarer-actions">
          <Action action={actions.edit} icon="edit" id="edit" />
          <Action action={actions.remove} icon="trash" id="remove" />
          <Menu
            icon="ellipsis"
            label={t('More actions')}
            tabIndex={-1}
            disabled={readOnly.value}
            groups={() => menuOf(row, actions)}
          />
        </span>
        <Action
          action={actions.steer}
          icon="arrow-up"
          id="steer"
          title={describeIntent('steer').detail}
          labelled
        />
        <Action
          action={actions.sendNow}
          icon="play"
          id="send-now"
          title={t('Send Now: stops the running turn, runs this message and resumes the queue')}
          labelled
        />
      </div>
      {row.undelivered && (
        <div role="gridcell" class="row-undelivered">
          <span class="muted">{t('Undelivered steering')}</span>
          <button
            type="button"
            class="button link"
            tabIndex={-1}
            disabled={actions.toComposer.disabled}
            onClick={() => void actions.toComposer.run()}
          >
            {actions.toComposer.label}
          </button>
        </div>
      )}
    </div>
  );
}
