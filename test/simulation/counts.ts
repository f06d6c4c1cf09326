/** How often each thing really came about, so that a run can show what it covered. */
export const counts = {};

export function count(name) {
  counts[name] = (counts[name] ?? 0) + 1;
}
