import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

// Reading the selection forces a layout, so a delta only does so while something is selected.
let isSelecting = false;
document.addEventListener('selectionchange', () => (isSelecting = getSelection()?.isCollapsed === false));
// That event can come after the next delta. This one comes at once.
document.addEventListener('selectstart', () => (isSelecting = true));

/** The user's selection, if some of it is in `element`. */
export function selectionIn(element: Element | null): Selection | undefined {
  const selection = isSelecting && element ? getSelection() : null;
  if (!selection || selection.isCollapsed) return undefined;
  return selection.getRangeAt(0).intersectsNode(element!) ? selection : undefined;
}

interface Point {
  node: Node;
  offset: number;
  /** How much of the element's text is before it, if it is in the element. */
  position?: number;
}

function pointAt(root: Element, node: Node, offset: number): Point {
  if (!root.contains(node)) return { node, offset };
  const range = new Range();
  range.setStart(root, 0);
  range.setEnd(node, offset);
  return { node, offset, position: range.toString().length };
}

function find(root: Element, { node, offset, position }: Point): [Node, number] {
  if (position === undefined) return [node, offset];
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  let left = position;
  while (texts.nextNode()) {
    const text = texts.currentNode as Text;
    if (left <= text.length) return [text, left];
    left -= text.length;
  }
  return [root, root.childNodes.length];
}

/** Rewriting a text node drops a selection that ends in it. This puts it back after each render. */
export function useKeptSelection(ref: RefObject<Element | null>): void {
  const root = ref.current;
  const selection = selectionIn(root);
  const anchor = selection && pointAt(root!, selection.anchorNode!, selection.anchorOffset);
  const focus = selection && pointAt(root!, selection.focusNode!, selection.focusOffset);
  useLayoutEffect(() => {
    if (!selection || !anchor || !focus) return;
    const isIntact =
      selection.anchorNode === anchor.node &&
      selection.anchorOffset === anchor.offset &&
      selection.focusNode === focus.node &&
      selection.focusOffset === focus.offset;
    if (!isIntact) selection.setBaseAndExtent(...find(root!, anchor), ...find(root!, focus));
  });
}
