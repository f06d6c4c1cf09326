import * as z from 'zod/mini';
import { allow, done, type Tool } from './tool.ts';

const todo = z.object({ text: z.string(), status: z.enum(['pending', 'active', 'done']) });
const schema = z.object({ todos: z.array(todo).check(z.maxLength(100)) });

export const setTodos: Tool<z.infer<typeof schema>> = {
  name: 'set_todos',
  description: 'Replace the todo list that the user sees. For long tasks only; keep it current.',
  kind: 'other',
  effect: 'read',
  schema,
  describe: ({ todos }) => ({ title: todos.find(({ status }) => status === 'active')?.text ?? '' }),
  prepare: ({ todos }) => ({
    permission: () => allow,
    run(context) {
      context.record({ type: 'todos', todos });
      return done('The list is updated.', { output: '' });
    },
  }),
};
