// The process of a scripted agent. What it says comes from the test, over a loopback socket.
const { spawn } = require('node:child_process');
const { connect } = require('node:net');

// Like a real agent, it has a child of its own that must end with it.
const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 600_000)'], { stdio: 'ignore' });
const socket = connect({ host: '127.0.0.1', port: Number(process.argv[2]), noDelay: true });
socket.write(`${JSON.stringify({ pids: [process.pid, child.pid], cwd: process.cwd(), env: process.env })}\n`);
socket.once('data', () => {
  process.stdin.pipe(socket, { end: false });
  socket.pipe(process.stdout);
});
socket.on('error', () => {});
socket.on('close', () => process.stderr.write('out of cheese\n', () => process.exit(3)));
