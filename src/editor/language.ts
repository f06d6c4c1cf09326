import { readFileSync } from 'node:fs';
import { config } from '@vscode/l10n';
import * as vscode from 'vscode';
import { setNumberLocale } from '../protocol/numbers.ts';
import type { Boot } from '../protocol/panel.ts';

const translated = ['pt-pt', 'zh-cn', 'zh-hk', 'zh-tw', 'pseudo'];

let current: Boot = { locale: 'en', strings: {} };
const changes = new vscode.EventEmitter<void>();

export const onDidChangeLanguage = changes.event;

/** The language that the host speaks, for the page to speak too. */
export function language(): Boot {
  return current;
}

/** `vscode.l10n` follows only the editor's display language, which can't be pt-pt or zh-hk. */
export function registerLanguage(context: vscode.ExtensionContext): vscode.Disposable {
  applyLanguage(context);
  return vscode.workspace.onDidChangeConfiguration((event) => {
    if (!event.affectsConfiguration('tiller.language')) return;
    applyLanguage(context);
    changes.fire();
  });
}

function applyLanguage(context: vscode.ExtensionContext): void {
  const setting = vscode.workspace.getConfiguration('tiller').get('language');
  const wanted =
    setting === 'en' || translated.some((name) => name === setting) ? setting : vscode.env.language;
  const name = translated.find((candidate) => candidate === wanted);
  // The build generates the pseudo locale.
  const folder = name === 'pseudo' ? 'dist' : 'l10n';
  const bundle = name && context.asAbsolutePath(`${folder}/bundle.l10n.${name}.json`);
  current = bundle
    ? {
        locale: name === 'pseudo' ? 'en' : name,
        strings: JSON.parse(readFileSync(bundle, 'utf8')) as Boot['strings'],
      }
    : { locale: /^en-[a-z]{2}$/i.test(vscode.env.language) ? vscode.env.language : 'en', strings: {} };
  setNumberLocale(current.locale);
  config({ contents: current.strings });
}
