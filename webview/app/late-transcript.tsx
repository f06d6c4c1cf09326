import { signal } from '@preact/signals';
import type { FunctionComponent } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { messageOf } from '../../src/protocol/errors.ts';
import { loadToolkit } from '../controls/toolkit.ts';
import { note } from '../host/store.ts';

const loaded = signal<FunctionComponent>();

async function load(): Promise<void> {
  try {
    loaded.value = (await import('../transcript/transcript.tsx')).Transcript;
  } finally {
    // Last, since it would hold up the conversation that the user came for.
    await loadToolkit();
  }
}

/** The transcript, whose code runs after the composer is drawn. */
export function LateTranscript() {
  useLayoutEffect(() => void load().catch((error: unknown) => note(messageOf(error))), []);
  const Transcript = loaded.value;
  return Transcript ? <Transcript /> : null;
}
