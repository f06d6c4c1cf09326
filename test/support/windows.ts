import { mkdirSync, cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { _electron, type ElectronApplication, type Page } from 'playwright-core';
import { scratchFolder } from '../../scripts/paths.ts';
import { launchChromium, startCodeServer } from './code-server.ts';
import type { Profile } from './profile.ts';

export interface Screen {
  viewport?: { width: number; height: number };
  /** A coarse pointer with no hover. */
  touch?: boolean;
}

/** Opens windows of one editor, each as a page. */
export interface Windows {
  open(folder: string | undefined): Promise<Page>;
  close(): Promise<void>;
}

const defaultViewport = { width: 1400, height: 900 };

async function browserWindows(
  profile: Profile,
  { viewport = defaultViewport, touch }: Screen,
): Promise<Windows> {
  const [server, browser] = await Promise.all([startCodeServer(profile), launchChromium()]);
  const permissions = ['clipboard-read', 'clipboard-write'];
  const context = await browser.newContext({ viewport, hasTouch: touch, permissions, locale: 'en-GB' });
  return {
    async open(folder) {
      const page = await context.newPage();
      const query = folder ? `folder=${encodeURIComponent(folder)}` : 'ew=true';
      await page.goto(`${server.url}?${query}`, { waitUntil: 'commit' });
      return page;
    },
    async close() {
      await browser.close();
      await server.stop();
    },
  };
}

/** The desktop never opens a folder twice, so a further window is another instance with Tiller's storage. */
function twinData({ folder, storage }: Profile): string {
  const data = scratchFolder('data');
  cpSync(join(folder, 'data/User/settings.json'), join(data, 'User/settings.json'));
  mkdirSync(join(data, 'User/globalStorage'));
  mkdirSync(storage, { recursive: true });
  symlinkSync(storage, join(data, 'User/globalStorage/tiller.tiller'), 'junction');
  return data;
}

function desktopWindows(profile: Profile, { viewport = defaultViewport, touch }: Screen): Windows {
  const instances: ElectronApplication[] = [];
  return {
    async open(folder) {
      const args = instances.length > 0 ? profile.args.with(1, twinData(profile)) : profile.args;
      const instance = await _electron.launch({
        executablePath: profile.editor.path,
        args: [
          ...args,
          '--no-sandbox',
          '--skip-release-notes',
          '--use-inmemory-secretstorage',
          folder ?? '-n',
        ],
        env: profile.env as Record<string, string>,
      });
      instances.push(instance);
      const page = await instance.firstWindow();
      await page.setViewportSize(viewport);
      if (touch) {
        const session = await page.context().newCDPSession(page);
        await session.send('Emulation.setTouchEmulationEnabled', { enabled: true });
      }
      return page;
    },
    async close() {
      await Promise.all(instances.map((instance) => instance.close()));
    },
  };
}

export async function startWindows(profile: Profile, screen: Screen): Promise<Windows> {
  return profile.editor.kind === 'desktop'
    ? desktopWindows(profile, screen)
    : browserWindows(profile, screen);
}
