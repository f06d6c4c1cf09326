import type { ComponentChildren } from 'preact';
import { consume } from '../controls/keys.ts';
import { act } from '../host/store.ts';
import type { Target } from './markdown/targets.ts';

/** Only the host opens anything: the editor would otherwise follow a click on any `href` by itself. */
export function Link({ target, children }: { target: Target; children: ComponentChildren }) {
  const isWeb = target.kind === 'web';
  function open(event: Event) {
    consume(event);
    void (isWeb
      ? act('openLink', { url: target.url })
      : act('openFile', { path: target.path, line: target.line }));
  }
  return (
    <a
      href={isWeb ? target.url : '#'}
      title={isWeb ? target.url : target.path}
      onClick={open}
      onAuxClick={consume}
    >
      {children}
    </a>
  );
}
