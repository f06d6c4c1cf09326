import * as vscode from 'vscode';

let channel: vscode.LogOutputChannel | undefined;

/** Tiller's output channel, made on first use. */
export function log(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel('Tiller', { log: true }));
}

export function logError(error: unknown): void {
  try {
    log().error(error instanceof Error ? error : String(error));
  } catch {
    // The channel closes before the extension is deactivated.
    console.error(error);
  }
}
