const vscode = require('vscode');

const html = `<!doctype html>
<div data-testid="assistant-message" style="white-space: pre-wrap; height: 80vh; overflow: auto"></div>
<textarea data-testid="composer-input"></textarea>
<script>
  const host = acquireVsCodeApi();
  const [reply, input] = document.querySelectorAll('[data-testid]');
  addEventListener('message', ({ data }) => reply.append(data));
  input.onkeydown = (event) => {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    event.stopPropagation();
    host.postMessage(input.value);
    input.value = reply.textContent = '';
  };
</script>`;

async function ask(webview, content) {
  const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content }] });
  const response = await fetch(`${process.env.FLOOR_URL}/chat/completions`, { method: 'POST', body });
  let rest = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const events = (rest + text).split('\n\n');
    rest = events.pop();
    for (const event of events.filter((data) => data.startsWith('data: {'))) {
      const delta = JSON.parse(event.slice(6)).choices[0]?.delta.content;
      if (delta) void webview.postMessage(delta);
    }
  }
}

exports.activate = () => {
  vscode.window.registerWebviewViewProvider('floor.chat', {
    resolveWebviewView({ webview }) {
      webview.options = { enableScripts: true };
      webview.html = html;
      webview.onDidReceiveMessage((content) => ask(webview, content));
    },
  });
};
