import type { HTMLAttributes } from 'preact';
import './toolkit.css';

type ToolkitElement<Own> = HTMLAttributes<HTMLElement> & Own & { disabled?: boolean };

declare module 'preact' {
  namespace JSX {
    interface IntrinsicElements {
      'vscode-button': ToolkitElement<{ appearance: 'primary' | 'secondary' }>;
      'vscode-text-field': ToolkitElement<{ value: string; placeholder?: string }>;
      'vscode-checkbox': ToolkitElement<{ checked: boolean }>;
      'vscode-radio': ToolkitElement<{ checked: boolean; value: string }>;
      'vscode-radio-group': ToolkitElement<{ orientation: 'vertical'; value: string }>;
    }
  }
}

/** Registering the toolkit is slow, so it waits for the composer's first paint. */
export async function loadToolkit(): Promise<void> {
  await import('./toolkit-elements.ts');
}

export function isToolkitLoaded(): boolean {
  return customElements.get('vscode-button') !== undefined;
}
