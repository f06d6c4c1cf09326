import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from '../../scripts/paths.ts';
import { Driver } from './driver.ts';
import { createProfile, type ProfileOptions } from './profile.ts';
import { patience } from './until.ts';
import { startWindows, type Screen } from './windows.ts';
import { Workbench, type Owner } from './workbench.ts';

export interface LaunchOptions extends ProfileOptions, Screen {
  /** The folder to open in place of the sample project, or `false` for none. */
  folder?: string | false;
  /** Whether to open Tiller's panel. */
  panel?: boolean;
}

/** Every window that is open, oldest first. */
export const openWorkbenches = new Set<Workbench>();

/** Starts an editor of its own, with the VSIX installed, and opens its first window. */
export async function launchWorkbench(options: LaunchOptions = {}): Promise<Workbench> {
  const socket = join(process.platform === 'win32' ? '\\\\?\\pipe' : '', scratchFolder('driver'), 'socket');
  const drivers = createServer().listen(socket).unref();
  const profile = await createProfile({
    ...options,
    extensions: [join(import.meta.dirname, 'driver'), ...(options.extensions ?? [])],
    env: { ...options.env, TILLER_TEST_SOCKET: socket },
  });
  const windows = await startWindows(profile, options);
  const opened: Workbench[] = [];

  const owner: Owner = {
    profile,
    async nextDriver() {
      const [connection] = await once(drivers, 'connection', { signal: AbortSignal.timeout(6 * patience) });
      return new Driver(connection);
    },
    async openWindow() {
      const folder = options.folder === false ? undefined : (options.folder ?? profile.project);
      const [driver, page] = await Promise.all([owner.nextDriver(), windows.open(folder)]);
      const workbench = new Workbench(page, driver, owner);
      opened.push(workbench);
      openWorkbenches.add(workbench);
      if (options.panel ?? true) await workbench.openPanel();
      return workbench;
    },
    async close(workbench) {
      openWorkbenches.delete(workbench);
      if (workbench !== opened[0]) {
        await workbench.page.close({ runBeforeUnload: true });
        // Behind another tab, a page gets hardly any frames.
        return opened[0]?.page.bringToFront();
      }
      for (const other of opened) openWorkbenches.delete(other);
      drivers.close();
      await windows.close();
    },
  };

  try {
    return await owner.openWindow();
  } catch (error) {
    await opened[0]?.screenshot('launch failed');
    await (opened[0] ?? windows).close();
    throw error;
  }
}
