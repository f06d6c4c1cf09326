import type { Intent } from '../../src/protocol/message.ts';
import type { QueueSnapshot } from '../../src/protocol/queue.ts';
import type { BusyEnter } from '../../src/protocol/settings.ts';

/** Enter, Ctrl/Cmd+Enter and Alt+Enter, or the buttons and commands that stand for them. */
export type Gesture = 'enter' | 'alternate' | 'queue';

export interface ComposerState {
  busy: boolean;
  /** The user is lining up a new session's tasks before any of them starts. */
  buildsQueue?: boolean;
  busyEnter: BusyEnter;
}

/** The one submission policy. */
export function intentOf(gesture: Gesture, { busy, buildsQueue, busyEnter }: ComposerState): Intent {
  if (gesture === 'queue') return 'queue';
  if (!busy) return buildsQueue && gesture === 'enter' ? 'queue' : 'send';
  if (gesture === 'enter') return busyEnter;
  return busyEnter === 'queue' ? 'steer' : 'queue';
}

/** A turn that is being stopped doesn't count: what is typed after a Stop is usually the correction. */
export function isBusy(queue: Pick<QueueSnapshot, 'turnId' | 'cancelling'>): boolean {
  return queue.turnId !== undefined && queue.cancelling !== 'stop';
}

type Modifiers = Record<'ctrlKey' | 'metaKey' | 'altKey' | 'shiftKey', boolean>;

/** The gesture that Enter is with these modifiers. Any other combination is left to the editor. */
export function gestureOf({ ctrlKey, metaKey, altKey, shiftKey }: Modifiers): Gesture | undefined {
  const accelerated = ctrlKey || metaKey;
  if (shiftKey || (accelerated && altKey)) return undefined;
  if (altKey) return 'queue';
  return accelerated ? 'alternate' : 'enter';
}
