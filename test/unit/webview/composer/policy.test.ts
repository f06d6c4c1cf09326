import assert from 'node:assert/strict';
import { gestureOf, intentOf, isBusy } from '../../../../webview/composer/policy.ts';

const gestures = ['enter', 'alternate', 'queue'] as const;
const intents = (busy, busyEnter) => gestures.map((gesture) => intentOf(gesture, { busy, busyEnter }));
const keys = (held) => ({ ctrlKey: false, metaKey: false, altKey: false, shiftKey: false, ...held });

describe('the submission policy', () => {
  it('sends when idle, whatever the preference, and queues on Alt+Enter', () => {
    assert.deepEqual(intents(false, 'queue'), ['send', 'send', 'queue']);
    assert.deepEqual(intents(false, 'steer'), ['send', 'send', 'queue']);
  });

  it('queues on Enter while the user builds a queue, and still sends on Ctrl/Cmd+Enter', () => {
    const state = { busy: false, buildsQueue: true, busyEnter: 'steer' } as const;
    assert.deepEqual(
      gestures.map((gesture) => intentOf(gesture, state)),
      ['queue', 'send', 'queue'],
    );
  });

  it('gives Enter the preference and Ctrl/Cmd+Enter the other intent while a turn runs', () => {
    assert.deepEqual(intents(true, 'queue'), ['queue', 'steer', 'queue']);
    assert.deepEqual(intents(true, 'steer'), ['steer', 'queue', 'queue']);
  });

  it('counts a turn that is being stopped as idle, and one that Send Now replaces as busy', () => {
    assert.equal(isBusy({}), false);
    assert.equal(isBusy({ turnId: 't' }), true);
    assert.equal(isBusy({ turnId: 't', cancelling: 'stop' }), false);
    assert.equal(isBusy({ turnId: 't', cancelling: 'send-now' }), true);
  });

  it('maps the modifiers, and leaves Shift and AltGr alone', () => {
    assert.equal(gestureOf(keys({})), 'enter');
    assert.equal(gestureOf(keys({ ctrlKey: true })), 'alternate');
    assert.equal(gestureOf(keys({ metaKey: true })), 'alternate');
    assert.equal(gestureOf(keys({ altKey: true })), 'queue');
    assert.equal(gestureOf(keys({ shiftKey: true })), undefined);
    assert.equal(gestureOf(keys({ ctrlKey: true, altKey: true })), undefined);
  });
});
