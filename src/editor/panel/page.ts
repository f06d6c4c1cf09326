import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Boot } from '../../protocol/panel.ts';

/** The toolkit adds an empty style element, and puts its rules in by script. */
const emptyStyleHash = 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=';

/** `folder` holds the webview's bundle. The script passes its nonce on to the chunks that it imports. */
export function pageHtml(
  webview: vscode.Webview,
  folder: vscode.Uri,
  boot: Boot,
  hasHistory: boolean,
): string {
  const nonce = randomUUID();
  const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource} '${emptyStyleHash}'`,
    `font-src ${webview.cspSource}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  // Each fetch is a round trip through the workbench, so the script's imports are asked for along with it.
  const preloads = importsOf(vscode.Uri.joinPath(folder, 'main.js').fsPath)
    .filter((name) => hasHistory || !name.startsWith('transcript'))
    .map((name) => `<link rel="modulepreload" nonce="${nonce}" href="${address(name)}">`);
  return `<!doctype html>
<html lang="${boot.locale}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tiller</title>
<link rel="stylesheet" href="${address('main.css')}">
<script id="boot" type="application/json">${JSON.stringify(boot).replaceAll('<', '\\u003c')}</script>
<script type="module" nonce="${nonce}" src="${address('main.js')}"></script>
${preloads.join('\n')}
</head>
<body></body>
</html>`;
}

/** The shared chunks, and the transcript, which the script runs only after the composer's first paint. */
function importsOf(script: string): string[] {
  const imports = readFileSync(script, 'utf8').matchAll(/"\.\/((?:chunk|transcript)-\w+\.js)"/g);
  return [...imports].map(([, name = '']) => name);
}
