export interface Row {
  agent: string;
  half: string;
  task: string;
  counts: Record<string, number>;
  /** Why the agent did not finish by itself. */
  note?: string;
}

const labels = ['Agent', 'Half', 'Task'];
const labelWidths = [6, 8, 15];
const figures: Record<string, (counts: Row['counts']) => number | string> = {
  Solved: ({ solved, tasks }) => `${solved}/${tasks}`,
  Requests: ({ requests }) => requests,
  'Tokens in': ({ input }) => input,
  'Tokens out': ({ output }) => output,
  Calls: ({ calls }) => calls,
  'Bad calls': ({ asText, failed }) => asText + failed,
  'As text': ({ asText }) => asText,
  Failed: ({ failed }) => failed,
  Cut: ({ cut }) => cut,
};

const padded = (texts: string[]) => texts.map((text, index) => text.padEnd(labelWidths[index]));

export const header = [...padded(labels), ...Object.keys(figures)].join('  ');

export function line({ agent, half, task, counts, note = '' }: Row): string {
  const cells = Object.entries(figures).map(([title, of]) => String(of(counts)).padStart(title.length));
  return [...padded([agent, half, task]), ...cells, note].join('  ').trimEnd();
}

/** Each agent's sums, for each half and then for both. */
export function totals(rows: Row[]): Row[] {
  const halves = [...Map.groupBy(rows, ({ half }) => half)];
  if (halves.length > 1) halves.push(['both', rows]);
  return halves.flatMap(([half, inHalf]) =>
    [...Map.groupBy(inHalf, ({ agent }) => agent)].map(([agent, own]) => {
      const sum = (key: string) => own.reduce((total, { counts }) => total + counts[key], 0);
      const counts = Object.fromEntries(Object.keys(own[0].counts).map((key) => [key, sum(key)]));
      return { agent, half, task: 'all', counts };
    }),
  );
}
