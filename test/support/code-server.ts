import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Browser } from 'playwright-core';
import { findChromium } from '../../scripts/find-editor.ts';
import type { Profile } from './profile.ts';

// Node runs no exit handlers when a signal ends it, and the editor, in a group of its own, would live on.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

/** Serves the profile on loopback. With no password, anyone on this machine can use it: tests only. */
export async function startCodeServer(
  { editor, args, env }: Profile,
  { password, port = '0' }: { password?: string; port?: string } = {},
) {
  const flags = [
    '--bind-addr',
    `127.0.0.1:${port}`,
    '--disable-update-check',
    '--disable-proxy',
    '--ignore-last-opened',
  ];
  const child = spawn(editor.path, [...args, ...flags, '--auth', password ? 'password' : 'none'], {
    env: { ...env, PASSWORD: password },
    stdio: ['ignore', 'pipe', 'pipe'],
    // The program is a wrapper whose children outlive it, so it gets a process group that can be ended whole.
    detached: true,
  });
  const exited = once(child, 'exit');
  const kill = () => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The group has already ended.
    }
  };
  process.prependOnceListener('exit', kill);

  let output = '';
  const url = await new Promise<string>((resolve, reject) => {
    const read = (data: Buffer) => {
      output = (output + data.toString()).slice(-10_000);
      const address = /listening on (http:\S+)\s/.exec(output)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(`code-server did not start:\n${output}`)), reject);
  });

  async function stop(): Promise<void> {
    process.off('exit', kill);
    kill();
    await exited;
  }
  return { url, exited, stop };
}

export async function launchChromium(): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: await findChromium(),
    headless: !process.env.TILLER_HEADED,
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-quic',
      '--disable-gpu',
    ],
  });
}
