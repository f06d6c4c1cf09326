import { t } from '@vscode/l10n';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { messageOf } from '../../../src/protocol/errors.ts';
import { IconButton } from '../../controls/icon-button.tsx';
import { note, sentCount } from '../../host/store.ts';
import { pendingItems } from '../conversation.ts';
import { RowView } from '../entries/row.tsx';
import { selectionIn } from '../selection.ts';
import { Tail } from '../tail/tail.tsx';
import type { EntryWindow } from './entry-window.ts';
import { Follower } from './follower.ts';
import type { Row } from './rows.ts';

/** Up to this many rows are all in the page, for Find and for screen readers. */
const shortConversation = 100;
/** Always in the page, so that a pending bubble's logged twin is drawn in the frame that retires it. */
const lastRows = 8;
/** A page is loaded when the reader comes this many pixels near an edge. */
const nearEdge = 800;

const report = (error: unknown) => note(messageOf(error));

export function List({ entries }: { entries: EntryWindow }) {
  const { rows, shifted } = entries.layout.value;
  const scroller = useRef<HTMLDivElement>(null);
  const tail = useRef<HTMLDivElement>(null);
  const virtualizer = useRef<VirtualizerHandle>(null);
  const follower = useMemo(() => new Follower(() => !entries.layout.peek().hasNewer), [entries]);
  const [inUse, setInUse] = useState<[first: number, last: number]>();

  function page() {
    const { current: element } = scroller;
    const { current: list } = virtualizer;
    if (!element || !list || list.viewportSize === 0) return;
    const { rows: held, hasOlder, hasNewer } = entries.layout.peek();
    const following = follower.following.peek();
    entries.trimAround(following ? held.length - 1 : list.findItemIndex(element.scrollTop));
    if (entries.layout.peek().rows !== held) return;
    const below = element.scrollHeight - element.scrollTop - element.clientHeight;
    if (hasNewer && (following || below < nearEdge)) entries.loadNewer().catch(report);
    else if (hasOlder && (element.scrollTop < nearEdge || held.length < shortConversation))
      entries.loadOlder().catch(report);
  }

  async function jump() {
    if (selectionIn(scroller.current)) getSelection()?.removeAllRanges();
    await entries.loadNewest().catch(report);
    follower.jump();
  }

  useLayoutEffect(() => {
    const element = scroller.current!;
    const lifetime = new AbortController();
    const options = { signal: lifetime.signal };
    follower.attach(element, lifetime.signal);
    const resizes = new ResizeObserver(follower.update);
    resizes.observe(element);
    resizes.observe(tail.current!);

    let last = '';
    const trackUse = () => {
      const range = entriesInUse(element);
      if (String(range) !== last) setInUse(range);
      last = String(range);
    };
    document.addEventListener('selectionchange', trackUse, options);
    element.addEventListener('focusin', trackUse, options);
    return () => {
      lifetime.abort();
      resizes.disconnect();
    };
  }, [follower]);

  const sent = sentCount.value;
  useEffect(() => void jump(), [sent]);

  // At once, so that the scroll position is never seen clamped between a bubble going and its row coming.
  useLayoutEffect(follower.update, [rows, pendingItems.value]);
  // After the paint, when the list has found its place again.
  useEffect(page, [rows]);

  const mounted = rows.flatMap((row, position) =>
    rows.length <= shortConversation || position >= rows.length - lastRows || isIn(row, inUse)
      ? [position]
      : [],
  );

  return (
    <div class="transcript-list">
      <div
        ref={scroller}
        class="transcript-scroller"
        role="region"
        aria-label={t('Conversation')}
        tabIndex={0}
      >
        <Virtualizer
          ref={virtualizer}
          data={rows}
          shift={shifted}
          itemSize={60}
          bufferSize={400}
          keepMounted={mounted}
          onResize={follower.update}
          onScroll={page}
          onScrollEnd={page}
        >
          {(row: Row) => <RowView key={row.slots[0].index} row={row} />}
        </Virtualizer>
        <div ref={tail} class="transcript-tail">
          {!entries.layout.value.hasNewer && <Tail />}
        </div>
      </div>
      {follower.away.value && (
        <IconButton
          class="jump-to-end"
          icon="arrow-down"
          label={t('Jump to the end')}
          onClick={() => {
            scroller.current!.focus({ preventScroll: true });
            void jump();
          }}
        />
      )}
    </div>
  );
}

function isIn(row: Row, range: [number, number] | undefined): boolean {
  return range !== undefined && row.slots[0].index >= range[0] && row.slots[0].index <= range[1];
}

/** The rows that hold the selection or the focus. They stay in the page however far they are scrolled. */
function entriesInUse(scroller: HTMLElement): [number, number] | undefined {
  const selection = selectionIn(scroller);
  const nodes = selection ? [selection.anchorNode, selection.focusNode] : [document.activeElement];
  const indexes = nodes.flatMap((node) => {
    const row = (node instanceof Element ? node : node?.parentElement)?.closest<HTMLElement>('[data-entry]');
    return row ? [Number(row.dataset.entry)] : [];
  });
  return indexes.length > 0 ? [Math.min(...indexes), Math.max(...indexes)] : undefined;
}
