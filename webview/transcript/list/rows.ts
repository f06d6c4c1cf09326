import type { Shape, Slot } from './slot.ts';

export interface Row {
  shape: Shape;
  slots: [Slot, ...Slot[]];
}

/** Groups end at multiples of this, which bounds a row and doesn't depend on where a page starts. */
const groupSpan = 100;

export function rowsOf(slots: readonly Slot[]): Row[] {
  const rows: Row[] = [];
  const spanOf = (slot: Slot) => Math.floor(slot.index / groupSpan);
  for (const slot of slots) {
    const { shape } = slot;
    const last = rows.at(-1);
    if (shape === 'look' && last?.shape === 'look' && spanOf(last.slots[0]) === spanOf(slot))
      last.slots.push(slot);
    else if (shape !== 'hidden') rows.push({ shape, slots: [slot] });
  }
  return rows;
}
