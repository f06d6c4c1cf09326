import * as z from 'zod/mini';
import { allow, done, type Tool } from './tool.ts';

const question = z.object({
  question: z.string().check(z.minLength(1)),
  options: z.optional(z.array(z.string())),
  multiSelect: z.optional(z.boolean()),
});
const schema = z.object({ questions: z.array(question).check(z.minLength(1), z.maxLength(10)) });

export const askUserQuestion: Tool<z.infer<typeof schema>> = {
  name: 'ask_user_question',
  description: 'Ask the user and wait for the answers. They can always answer in their own words.',
  kind: 'question',
  effect: 'question',
  schema,
  describe: ({ questions }) => ({ title: questions[0]?.question ?? '' }),
  prepare: ({ questions }) => ({
    permission: () => allow,
    async run(context) {
      const answers = await context.ask(questions);
      if (!answers) return { status: 'interrupted', text: 'The question was withdrawn, unanswered.' };
      const answered = questions.map(
        (each, index) => `${each.question}\n→ ${answers[index]?.join('; ') || '—'}`,
      );
      return done(answered.join('\n\n'));
    },
  }),
};
