import { signal } from '@preact/signals';
import type { FunctionComponent } from 'preact';
import { useEffect } from 'preact/hooks';
import { messageOf } from '../../src/protocol/errors.ts';
import { note } from '../host/store.ts';

/** A component whose code is fetched after the paint that first shows it. */
export function lazy(load: () => Promise<FunctionComponent>): FunctionComponent {
  const loaded = signal<FunctionComponent>();
  return function Lazy() {
    useEffect(() => {
      load().then(
        (component) => (loaded.value = component),
        (error: unknown) => note(messageOf(error)),
      );
    }, []);
    const Component = loaded.value;
    return Component ? <Component /> : null;
  };
}
