import { draggable, dropTargetForElements } from '@atlaskit/pragmatic-drag-and-drop/element/adapter';
import { combine } from '@atlaskit/pragmatic-drag-and-drop/combine';
import type { InboxItemId } from '../../src/protocol/message.ts';

/** Lets the mouse drag this row, and drop another above or below it. */
export function makeDraggable(
  element: HTMLElement,
  itemId: InboxItemId,
  onDrop: (dragged: InboxItemId, below: boolean) => void,
): () => void {
  function isBelow({ clientY }: { clientY: number }): boolean {
    const { top, height } = element.getBoundingClientRect();
    return clientY > top + height / 2;
  }
  const unmark = () => delete element.dataset.drop;
  return combine(
    draggable({ element, getInitialData: () => ({ itemId }) }),
    dropTargetForElements({
      element,
      onDrag: ({ location }) => (element.dataset.drop = isBelow(location.current.input) ? 'below' : 'above'),
      onDragLeave: unmark,
      onDrop({ source, location }) {
        unmark();
        onDrop(source.data.itemId as InboxItemId, isBelow(location.current.input));
      },
    }),
  );
}
