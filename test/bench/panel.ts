import assert from 'node:assert/strict';
import { join } from 'node:path';
import { launchWorkbench } from '../support/launch.ts';
import { startModel, type ScriptedModel } from '../support/model-server.ts';
import type { Workbench } from '../support/workbench.ts';
import { benchModel, rest, type Agent } from './agent.ts';
import { Probe, recordFirstSightings } from './probe.ts';

/** A chat panel in an editor of its own: the floor's, or Tiller's. */
export class Panel {
  readonly model: ScriptedModel;
  readonly workbench: Workbench;
  readonly extensionId: string;
  readonly #viewId: string;
  probe!: Probe;

  constructor(model: ScriptedModel, workbench: Workbench, extensionId: string, viewId: string) {
    this.model = model;
    this.workbench = workbench;
    this.extensionId = extensionId;
    this.#viewId = viewId;
  }

  async start(): Promise<this> {
    await this.workbench.page.addInitScript(recordFirstSightings);
    await this.restart();
    await this.open();
    return this;
  }

  /** A new window and extension host, with the extension active and its panel closed. */
  async restart(): Promise<void> {
    await this.workbench.command('workbench.action.closeAuxiliaryBar');
    await this.workbench.reloadWindow({ panel: false });
    await rest(3000);
    const isActive = await this.workbench.evaluate(
      ({ extensions }, id) =>
        extensions
          .getExtension(id)
          ?.activate()
          .then(() => true),
      this.extensionId,
    );
    assert.ok(isActive);
  }

  /** Returns when the opening began. */
  async open(): Promise<number> {
    const time = performance.now();
    await this.workbench.command(`${this.#viewId}.focus`);
    // Looking for the composer at once would compete with the page that is loading.
    await rest(1000);
    this.probe = await Probe.attach(await this.workbench.frame());
    return time;
  }

  async press(text: string, key: string): Promise<number> {
    await this.workbench.composer.fill(text);
    await rest();
    await this.workbench.page.keyboard.press(key);
    return this.probe.gestureTime();
  }

  async click(testId: string): Promise<number> {
    const target = this.workbench.byId(testId).first();
    await target.hover();
    await rest();
    await this.workbench.page.mouse.down();
    await this.workbench.page.mouse.up();
    return this.probe.gestureTime();
  }

  prompt(text: string): Promise<number> {
    return this.press(text, 'Enter');
  }

  async newSession(): Promise<void> {}

  async idle(): Promise<void> {
    await this.workbench.byId('running-status').waitFor({ state: 'detached', timeout: 120_000 });
  }

  async close(): Promise<void> {
    await this.workbench.close();
    await this.model.close();
  }
}

export class TillerPanel extends Panel implements Agent {
  readonly tools = { read: 'read_file', run: 'run_command' };

  get project(): string {
    return this.workbench.project;
  }

  override async newSession(): Promise<void> {
    await this.workbench.command('tiller.newSession');
    await this.workbench.expectTexts('user-message', []);
    await rest();
  }

  steer(text: string): Promise<number> {
    return this.press(text, 'ControlOrMeta+Enter');
  }

  async queue(texts: string[]): Promise<void> {
    for (const text of texts) {
      await this.workbench.send(text, 'Alt+Enter');
    }
    await this.workbench.byId('queue-entry').first().waitFor();
    await rest(500);
  }

  /** Starts a session in the panel, with one finished turn, and returns its id. */
  async shownSession(): Promise<string> {
    await this.newSession();
    const ended = this.workbench.evaluate(
      ({ extensions }) =>
        new Promise<string>((resolve) => {
          const listener = extensions
            .getExtension('tiller.tiller')
            ?.exports.onDidEndTurn((turn: { sessionId: string }) => {
              listener.dispose();
              resolve(turn.sessionId);
            });
        }),
    );
    await this.prompt('Begin');
    (await this.model.next()).reply('Begun.');
    return ended;
  }
}

export async function startTiller(): Promise<TillerPanel> {
  const model = await startModel(benchModel);
  const settings = { ...model.settings, 'tiller.allowedCommands': ['sleep', 'echo'] };
  const workbench = await launchWorkbench({ settings, panel: false });
  return new TillerPanel(model, workbench, 'tiller.tiller', 'tiller.chat').start();
}

export async function startFloor(): Promise<Panel> {
  const model = await startModel(benchModel);
  const workbench = await launchWorkbench({
    tiller: false,
    panel: false,
    extensions: [join(import.meta.dirname, 'floor')],
    env: { FLOOR_URL: model.baseUrl },
  });
  return new Panel(model, workbench, 'tiller-test.floor', 'floor.chat').start();
}
