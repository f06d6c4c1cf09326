import type { Signal } from '@preact/signals';
import { t } from '@vscode/l10n';
import { useRef } from 'preact/hooks';
import { type CallView, shownOutputLength } from '../../../src/protocol/turn.ts';
import { Button } from '../../controls/button.tsx';
import { IconButton } from '../../controls/icon-button.tsx';
import { Icon } from '../../controls/icon.tsx';
import { act } from '../../host/store.ts';
import { Diff, LineCounts } from '../diff.tsx';
import { Exact } from '../exact.tsx';
import { Link } from '../link.tsx';
import { selectionIn } from '../selection.ts';
import { kindIcons, kindLabel, statusOf } from './call-labels.ts';
import './calls.css';

const previewLines = 4;

/** Output scrolls away as it streams, so it stands still while the user has some of it selected. */
function Output({ text, whole }: { text: string; whole: boolean }) {
  const element = useRef<HTMLPreElement>(null);
  const drawn = useRef({ text, whole });
  if (whole !== drawn.current.whole || !selectionIn(element.current)) drawn.current = { text, whole };
  const lines = drawn.current.text.trimEnd().split('\n');
  return (
    <pre ref={element} class={whole ? 'output' : 'output preview'}>
      {(whole ? lines : lines.slice(-previewLines)).join('\n')}
    </pre>
  );
}

function Counts({ diff }: { diff: string }) {
  // A diff at the limit is only a part.
  if (diff.length >= shownOutputLength) return null;
  return <LineCounts added={diff.match(/^\+/gm)?.length ?? 0} removed={diff.match(/^-/gm)?.length ?? 0} />;
}

export function Call({ call, open, hidden }: { call: CallView; open: Signal<boolean>; hidden?: boolean }) {
  const { kind, title, path, line, diff, outputBlob } = call;
  const output = call.output?.trim() ? call.output : undefined;
  const status = statusOf(call);
  const isCommand = kind === 'command' || kind === 'check';
  const isRunning = kind !== 'question' && (call.status === 'running' || call.status === 'background');
  const hasPreview = isCommand || kind === 'question' || call.status === 'failed' || call.status === 'denied';
  const isOpen = open.value;
  return (
    <div class="call" data-status={call.status} data-testid="tool-call" hidden={hidden}>
      <div class={isOpen ? 'call-line open' : 'call-line'}>
        <Icon name={isRunning ? 'loading' : kindIcons[kind]} spin={isRunning} />
        <span class="call-title">
          <span class="muted">{kindLabel(call)}</span>{' '}
          {path === undefined ? (
            <span class={isCommand || kind === 'search' ? 'call-code' : undefined}>
              <Exact text={isOpen ? title : title.slice(0, 300)} />
            </span>
          ) : (
            <Link target={{ kind: 'file', path, line }}>
              <Exact text={title} />
            </Link>
          )}
        </span>
        {diff && call.status === 'done' && <Counts diff={diff} />}
        {status && (
          <span class={call.status === 'running' ? 'visually-hidden' : 'call-status'} title={status.hint}>
            {status.label}
          </span>
        )}
        <IconButton
          class="call-toggle"
          icon={isOpen ? 'chevron-down' : 'chevron-right'}
          label={t('Details of {0}', title.slice(0, 100) || kindLabel(call))}
          title={status?.hint ?? title.slice(0, 300)}
          aria-expanded={isOpen}
          onClick={() => (open.value = !isOpen)}
        />
      </div>
      {(isOpen || (hasPreview && output)) && (
        <div class="unfolded">
          {isOpen && status?.hint && <p class="aside muted">{status.hint}</p>}
          {isOpen && diff && <Diff diff={diff} />}
          {output && <Output text={output} whole={isOpen} />}
          {isOpen && !output && !diff && !status?.hint && <p class="aside muted">{t('No output.')}</p>}
          {isOpen && outputBlob && (
            <Button
              appearance="link"
              onClick={() => act('openBlob', { blob: outputBlob, name: `${call.name}.txt` })}
            >
              {t('Open the full output')}
            </Button>
          )}
        </div>
      )}
    </div>
  );
}
