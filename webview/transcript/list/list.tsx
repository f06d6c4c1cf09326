import { t } from '@vscode/l10n';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { messageOf } from '../../../src/protocol/errors.ts';
import { IconButton } from '../../controls/controls.tsx';
import { consume } from '../../controls/keys.ts';
import { note, sentCount } from '../../host/store.ts';
import { pendingItems } from '../conversation.ts';
import { RowView } from '../entries/row.tsx';
import { selectionIn } from '../selection.ts';
import { Tail } from '../tail/tail.tsx';
import type { LoadedEntries, IndexRange } from './loaded-entries.ts';
import { EndFollower } from './follower.ts';

/** Up to this many entries are all in the page, for Find and for screen readers. */
const shortConversation = 150;
/** Always in the page, so that a pending bubble's logged twin is drawn in the frame that retires it. */
const lastEntries = 16;
const guessedHeight = 60;

/**
 * An item of the list is an entry of the whole session, held or not, so no item ever changes its place.
 * Adding items at the start would have virtua hold its place from the end, and a streaming reply then
 * drags the reader along.
 */
export function List({ entries }: { entries: LoadedEntries }) {
  const layout = entries.layout.value;
  const { total, held, rows } = layout;
  const scroller = useRef<HTMLDivElement>(null);
  const tail = useRef<HTMLDivElement>(null);
  const virtualizer = useRef<VirtualizerHandle>(null);
  const follower = useMemo(() => new EndFollower(), []);
  const [inUse, setInUse] = useState<IndexRange>();
  const isShort = total <= shortConversation;
  const heightOf = (index: number) => virtualizer.current?.getItemSize(index) ?? guessedHeight;

  function page() {
    const { current: list } = virtualizer;
    if (!list?.viewportSize) return;
    const top = follower.following.peek() ? list.scrollSize - list.viewportSize : list.scrollOffset;
    entries
      .show(isShort ? [0, total] : [list.findItemIndex(top), list.findItemIndex(top + list.viewportSize)])
      .catch((error: unknown) => note(messageOf(error)));
  }

  function jump() {
    if (selectionIn(scroller.current)) getSelection()?.removeAllRanges();
    follower.jump();
  }

  useLayoutEffect(() => {
    const element = scroller.current!;
    const lifetime = new AbortController();
    follower.attach(element, tail.current!, lifetime.signal);
    let last: IndexRange | undefined;
    const trackUse = () => {
      const range = entriesInUse(element);
      if (String(range) === String(last)) return;
      entries.keep(range);
      setInUse((last = range));
    };
    document.addEventListener('selectionchange', trackUse, { signal: lifetime.signal });
    element.addEventListener('focusin', trackUse, { signal: lifetime.signal });
    const stops = [
      entries.layout.subscribe(follower.noticeScroll),
      pendingItems.subscribe(follower.noticeScroll),
    ];
    return () => {
      lifetime.abort();
      for (const stop of stops) stop();
    };
  }, [entries, follower]);

  // At once, so that the scroll position is never seen clamped between a bubble going and its row coming.
  useLayoutEffect(follower.update, [layout, pendingItems.value]);
  // Not at once: the layout that it forces would hold up the message.
  useEffect(() => sentCount.subscribe(() => setTimeout(jump)), []);
  useEffect(page, [layout]);

  const mounted = [...held].filter(
    (index) =>
      isShort ||
      index >= total - lastEntries ||
      (inUse && index >= inUse[0] && index <= inUse[1]) ||
      // Measured now, or its guessed height would leave a gap when it is scrolled to.
      (!rows.has(index) && heightOf(index) !== 0),
  );

  function item(_: unknown, index: number) {
    const row = rows.get(index);
    if (row) return <RowView key={index} row={row} />;
    if (held.has(index)) return <div key={index} />;
    return <div key={index} class="transcript-placeholder" style={{ height: `${heightOf(index)}px` }} />;
  }

  return (
    <div class="transcript-list">
      <div
        ref={scroller}
        class="transcript-scroller"
        role="region"
        aria-label={t('Conversation')}
        tabIndex={0}
        onKeyDown={(event) => {
          // The browser's own smooth scroll falls short of an end that is moving.
          if (event.key !== 'End' || event.shiftKey) return;
          consume(event);
          jump();
        }}
      >
        <Virtualizer
          ref={virtualizer}
          data={{ length: total }}
          itemSize={guessedHeight}
          bufferSize={400}
          keepMounted={mounted}
          // The list's own render, which can scroll, may still be queued.
          onResize={() => queueMicrotask(follower.update)}
          onScroll={page}
          onScrollEnd={page}
        >
          {item}
        </Virtualizer>
        <div ref={tail} class="transcript-tail">
          <Tail />
        </div>
      </div>
      {follower.away.value && (
        <IconButton
          class="jump-to-end"
          icon="arrow-down"
          label={t('Jump to the end')}
          onClick={() => {
            scroller.current!.focus({ preventScroll: true });
            jump();
          }}
        />
      )}
    </div>
  );
}

/** The rows that hold the selection or the focus. They stay in the page however far they are scrolled. */
function entriesInUse(scroller: HTMLElement): IndexRange | undefined {
  const selection = selectionIn(scroller);
  const nodes = selection ? [selection.anchorNode, selection.focusNode] : [document.activeElement];
  const indexes = nodes.flatMap((node) => {
    const row = (node instanceof Element ? node : node?.parentElement)?.closest<HTMLElement>('[data-entry]');
    return row ? [Number(row.dataset.entry)] : [];
  });
  return indexes.length > 0 ? [Math.min(...indexes), Math.max(...indexes)] : undefined;
}
