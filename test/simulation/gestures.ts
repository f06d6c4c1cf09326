import { rowsOf } from '../../src/protocol/queue.ts';

// Each gesture is made on a view that may be stale. It says what it asks for, the refusal that the rules give
// it if any, and what it does to the expected queue if it is accepted.

const gone = 'queue-item-not-found';
const editing = 'queue-item-editing';

/** The row that a gesture on `view` names, and the expected row that it still is. */
function pick({ party, view, n }) {
  const shown = rowsOf(view);
  const itemId = shown[n % shown.length]?.id ?? 'none';
  const text = party.session.queue().items.find((item) => item.id === itemId)?.preview;
  return { itemId, row: party.expected.row(text) };
}

function onRow(make) {
  return (context) => {
    const { itemId, row } = pick(context);
    const { action, refusal, effect } = make(row ?? {}, context);
    return { name: 'updateQueue', params: { itemId, action }, refusal: row ? refusal : gone, effect };
  };
}

const windowRefusal = ({ turn, isFailing }) =>
  turn && !turn.cancelled && !isFailing() ? undefined : 'steer-unavailable';

function steer(expected, rows) {
  const texts = rows.map((row) => row.text);
  expected.remove(...texts);
  expected.steering.push(...texts);
}

export const gestures = {
  steerRow: onRow((row, { party }) => ({
    action: { kind: 'steer' },
    refusal: row.editing ? editing : windowRefusal(party.expected),
    effect: (expected) => steer(expected, [row]),
  })),
  remove: onRow((row) => ({ action: { kind: 'remove' }, effect: (expected) => expected.discard([row]) })),
  beginEdit: onRow((row) => ({ action: { kind: 'draft' }, effect: () => (row.editing = true) })),
  cancelEdit: onRow((row) => ({ action: { kind: 'cancel-edit' }, effect: () => (row.editing = false) })),
  saveEdit: onRow((row, { token }) => ({
    action: { kind: 'edit', text: token },
    effect: () => Object.assign(row, { text: token, editing: false }),
  })),
  moveToEnd: onRow((row) => ({
    action: { kind: 'move' },
    effect: (expected) => (expected.rows = [...expected.rows.filter((other) => other !== row), row]),
  })),
  mergeUp: onRow((row, { party: { expected } }) => {
    const above = expected.freeRows[expected.freeRows.indexOf(row) - 1];
    return {
      action: { kind: 'merge-up' },
      refusal: above ? ((above.editing || row.editing) && editing) || undefined : gone,
      effect() {
        above.text += `\n\n${row.text}`;
        expected.remove(row.text);
      },
    };
  }),

  sendNow(context) {
    const { itemId, row } = pick(context);
    const { turn } = context.party.expected;
    const { turnId } = context.view;
    return {
      name: 'sendNow',
      params: { itemId, turnId },
      refusal:
        (turn?.cancelled && 'cancel-in-progress') ||
        (!row && gone) ||
        (turn && turn.id !== turnId && 'turn-changed') ||
        (row.editing && editing) ||
        undefined,
      effect: (expected) => expected.sendNow(row.text),
    };
  },
  setAutoRun: ({ n }) => ({
    name: 'setAutoRun',
    params: { enabled: n % 2 === 0 },
    effect: (expected) => (n % 2 === 0 ? expected.resume() : (expected.autoRun = false)),
  }),
  resume: () => ({
    name: 'resume',
    effect: (expected) => expected.resume(),
  }),
  stop({ party }) {
    party.expected.stop();
    return { name: 'stop' };
  },
  takeBack({ party }) {
    const newest = party.expected.freeSteering.at(-1);
    return {
      name: 'takeBack',
      refusal: newest ? undefined : gone,
      effect: (expected) => expected.remove(newest),
    };
  },
  steerAll({ party: { expected } }) {
    const free = expected.freeRows;
    const barrier = free.findIndex((row) => row.editing);
    return {
      name: 'steerAll',
      refusal: barrier === 0 ? editing : free[0] && windowRefusal(expected),
      effect: () => steer(expected, barrier === -1 ? free : free.slice(0, barrier)),
    };
  },
  clear: () => ({
    name: 'clearQueue',
    effect: (expected) => expected.discard(expected.freeRows),
  }),
  undoClear: ({ party }) => ({
    name: 'undoClear',
    refusal: party.expected.removal ? undefined : gone,
    effect: (expected) => expected.undoRemoval(),
  }),
  continueTurn({ party }) {
    const turnId = party.session.status().continuable;
    const rows = party.expected.freeRows.filter((row) => row.undeliveredTo === turnId);
    return {
      name: 'continueTurn',
      params: { turnId: turnId ?? 'none' },
      refusal: turnId ? (rows.some((row) => row.editing) && editing) || undefined : 'turn-changed',
      effect: (expected) => (expected.reserved = { texts: rows.map((row) => row.text) }),
    };
  },
  transfer({ party: { expected: source }, other }) {
    const request = { name: 'transferQueue', params: { toSessionId: other.id } };
    if (source.turn?.cancelled) return { ...request, refusal: 'cancel-in-progress' };
    const rows = source.freeRows;
    other.effect = (destination) => {
      destination.rows.push(...rows.map((row) => ({ ...row })));
      destination.autoRun &&= source.autoRun;
      destination.held ||= source.held;
      source.remove(...rows.map((row) => row.text));
      source.autoRun = true;
    };
    return request;
  },
};
