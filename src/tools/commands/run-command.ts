import { statSync } from 'node:fs';
import * as z from 'zod/mini';
import type { ToolHost } from '../host.ts';
import { done, type Tool } from '../tool.ts';
import type { Jobs } from './jobs.ts';

const schema = z.object({
  command: z.string(),
  cwd: z.optional(z.string()),
  background: z.optional(z.boolean()),
  timeoutSeconds: z.optional(z.number()),
});

/** Linux takes no longer argument. */
const maxCommandBytes = 128_000;

export function runCommand(host: ToolHost, jobs: Jobs): Tool<z.infer<typeof schema>> {
  return {
    name: 'run_command',
    description:
      'Run a command in a fresh shell, with no stdin. Long output is cut in the middle. Leave out background, except for a server or a watcher: with it you get a job id and no output.',
    kind: 'command',
    effect: 'change',
    schema,
    describe: ({ command }) => ({ title: command }),
    async prepare({ command, cwd: given = '.', background, timeoutSeconds }) {
      if (!command.trim()) throw new Error('The command is empty.');
      if (command.includes('\0')) throw new Error('The command has a NUL character.');
      if (Buffer.byteLength(command) > maxCommandBytes) {
        throw new Error(`The command is over ${maxCommandBytes} bytes. Write it to a file and run that.`);
      }
      const cwd = host.checkout.namePath(given).path;
      const asked = timeoutSeconds !== undefined && timeoutSeconds > 0 ? timeoutSeconds : undefined;
      const { commandPermission, onlyLooks, runsWithoutProject } = await import('./policy.ts');
      return {
        permission: (mode) => commandPermission(command, cwd, mode, host),
        onlyLooks: onlyLooks(command),
        async run(context) {
          const { callId, signal } = context;
          const onOutput = (text: string) => context.onOutput(text);
          // Checked only now: an earlier call of the same response may have made it.
          if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
            throw new Error(`${given} is not a folder.`);
          const options = { cwd, timeoutSeconds: asked, withoutProject: runsWithoutProject(command, host) };
          if (background) return done(`Started as job ${jobs.start(command, callId, options)}.`);
          const timeoutSeconds = asked ?? host.policy.commandTimeoutSeconds();
          return jobs.run(command, callId, { ...options, timeoutSeconds, signal, onOutput });
        },
      };
    },
  };
}
