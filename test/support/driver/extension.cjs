const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const { runInThisContext } = require('node:vm');
const vscode = require('vscode');

exports.activate = () => {
  const socket = connect(process.env.TILLER_TEST_SOCKET);
  const send = (answer) => socket.write(`${JSON.stringify(answer)}\n`);
  createInterface({ input: socket }).on('line', async (line) => {
    const { id, source, args } = JSON.parse(line);
    try {
      send({ id, value: await runInThisContext(`(${source})`)(vscode, ...args) });
    } catch (error) {
      send({ id, error: error?.stack ?? String(error) });
    }
  });
};
