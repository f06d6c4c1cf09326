import * as z from 'zod/mini';
import { allow, done, type Tool } from '../tool.ts';
import type { Jobs } from './jobs.ts';

const schema = z.object({ id: z.optional(z.number()), stop: z.optional(z.boolean()) });

export function jobsTool(jobs: Jobs): Tool<z.infer<typeof schema>> {
  async function act({ id, stop }: z.infer<typeof schema>): Promise<string> {
    if (id !== undefined) return stop ? jobs.stop(id) : jobs.read(id);
    if (stop) throw new Error('Give the id of the job to stop.');
    return jobs.list();
  }
  return {
    name: 'jobs',
    description: "List background jobs. With id, read that job's new output, or stop it.",
    kind: 'other',
    // It can end only what the model itself started, which is right in every mode.
    effect: 'read',
    schema,
    describe: ({ id }) => ({ title: id === undefined ? '' : String(id) }),
    prepare: (args) => ({ permission: () => allow, run: async () => done(await act(args)) }),
  };
}
