import type { Shape, Slot } from './slot.ts';

export interface Row {
  shape: Shape;
  slots: [Slot, ...Slot[]];
}

/** Groups end at multiples of this, which bounds a row and doesn't depend on where a page starts. */
const groupSpan = 50;
const spanOf = (slot: Slot) => Math.floor(slot.index / groupSpan);

/** Each row, under the index of its first entry. `slots` are in order. */
export function rowsOf(slots: readonly Slot[]): Map<number, Row> {
  const rows = new Map<number, Row>();
  let last: Row | undefined;
  for (const slot of slots) {
    const { shape } = slot;
    if (shape === 'look' && last?.shape === 'look' && spanOf(last.slots[0]) === spanOf(slot))
      last.slots.push(slot);
    else if (shape !== 'hidden') rows.set(slot.index, (last = { shape, slots: [slot] }));
  }
  return rows;
}
