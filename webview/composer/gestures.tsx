import { t } from '@vscode/l10n';
import { IconButton } from '../controls/icon-button.tsx';
import { queue, readOnly } from '../host/store.ts';
import { closeCompletion } from './completion.ts';
import { focusComposer } from './focus.ts';
import { describeIntent, gestureKeys } from './labels.ts';
import { type Gesture, intentOf } from './policy.ts';
import { alternateDelivers, hasMessage, situation, stop, submit } from './submit.ts';

function GestureButton({ gesture }: { gesture: Gesture }) {
  const delivers = gesture === 'alternate' && alternateDelivers.value;
  const { icon, name, detail } = delivers
    ? { icon: 'arrow-up', name: t('Deliver now'), detail: t('Cut the reply short and deliver the steering') }
    : describeIntent(intentOf(gesture, situation.value));
  const ready = hasMessage.value || delivers;
  return (
    <IconButton
      icon={icon}
      label={`${name} ${gestureKeys[gesture]}`}
      title={detail}
      class={`gesture ${gesture === 'enter' && ready ? 'ready' : ''}`}
      data-testid={gesture === 'enter' ? 'composer-submit' : 'composer-submit-other'}
      disabled={readOnly.value}
      onClick={() => {
        closeCompletion();
        submit(gesture);
        focusComposer();
      }}
    >
      {name} <kbd>{gestureKeys[gesture]}</kbd>
    </IconButton>
  );
}

/** Says what Enter and the other gesture do right now, and does it on a click. */
export function Gestures() {
  const { busy } = situation.value;
  const other = busy ? 'alternate' : 'queue';
  const sentence = (gesture: Gesture) =>
    t('{0}: {1}.', gestureKeys[gesture], describeIntent(intentOf(gesture, situation.value)).name);
  return (
    <div class="gestures">
      <span id="composer-hint" hidden>
        {sentence('enter')} {sentence(other)}
      </span>
      <GestureButton gesture="enter" />
      <GestureButton gesture={other} />
    </div>
  );
}

export function StopButton() {
  if (queue.value?.turnId === undefined || readOnly.value) return null;
  return (
    <IconButton
      icon="stop-circle"
      label={t('Stop')}
      title={t('Stop the running turn. Queued messages stay and wait.')}
      data-testid="stop"
      onClick={() => {
        void stop();
        focusComposer();
      }}
    >
      <span class="if-room">{t('Stop')}</span>
    </IconButton>
  );
}
