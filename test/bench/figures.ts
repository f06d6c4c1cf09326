import assert from 'node:assert/strict';

/** In milliseconds. */
export const frame = 1000 / 60;

/** One line of the report. */
export interface Figure {
  name: string;
  unit: 'ms' | 'MiB' | 'KiB' | '';
  samples: number[];
  /** Which of the samples is judged, and that of the baseline: 0.5, the median, unless given. */
  quantile?: number;
  baseline?: { name: string; samples: number[] };
  /** At most `times` the baseline, `plus` an amount. Without one, the figure is only shown. */
  target?: { times?: number; plus?: number };
}

export function quantileOf(samples: number[], quantile: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * quantile;
  const [below = NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}

/** `count` samples, after some that only warm up. */
export async function sample<Result>(count: number, take: (index: number) => Promise<Result>, warmUps = 2) {
  const results: Result[] = [];
  const total = process.env.TILLER_BENCH_QUICK ? 1 : warmUps + count;
  for (let index = 0; index < total; index++) results.push(await take(index));
  return results.slice(-count);
}

/** Each subject's samples, taken by turns so that whatever else the machine does falls on all alike. */
export async function sampleByTurns<Subject, Result>(
  count: number,
  subjects: Subject[],
  take: (subject: Subject, index: number) => Promise<Result>,
  warmUps?: number,
): Promise<Result[][]> {
  async function round(index: number): Promise<Result[]> {
    const results: Result[] = [];
    for (const subject of subjects) results.push(await take(subject, index));
    return results;
  }
  const rounds = await sample(count, round, warmUps);
  return subjects.map((_, place) => rounds.map((results) => results[place]));
}

/** `measure` gives each figure's samples, in milliseconds. The ratio shows how the time grows with the size. */
export async function atTwoSizes(
  sizes: Record<string, number>,
  measure: (size: number) => Promise<Record<string, number[]>>,
): Promise<Figure[]> {
  const runs = [];
  for (const [label, size] of Object.entries(sizes)) runs.push({ label, figures: await measure(size) });
  const [usual, large] = runs;
  assert.ok(usual && large);
  return Object.entries(large.figures).map(([name, samples]) => ({
    name: `${name}: ${large.label}`,
    unit: 'ms',
    samples,
    baseline: { name: `${usual.label}:`, samples: usual.figures[name] ?? [] },
  }));
}

const number = (value: number) =>
  value.toLocaleString('en-GB', { maximumFractionDigits: value < 100 ? 1 : 0 });

export const header = [
  '| Workload | n | Median | p95 | Baseline | Ratio | Target | |',
  '|---|--:|--:|--:|---|--:|---|---|',
].join('\n');

export function formatRow({ name, unit, samples, quantile = 0.5, baseline, target }: Figure): string {
  const amount = (value: number) => `${number(value)} ${unit}`.trim();
  const judged = quantileOf(samples, quantile);
  const base = baseline ? quantileOf(baseline.samples, quantile) : 0;
  const { times = 1, plus = 0 } = target ?? {};
  const limit = baseline ? `${times}×${plus ? ` + ${amount(plus)}` : ''}` : amount(plus);
  const cells = [
    name,
    samples.length,
    amount(quantileOf(samples, 0.5)),
    amount(quantileOf(samples, 0.95)),
    baseline && `${baseline.name} ${amount(base)}`,
    baseline && base > 0 ? (judged / base).toPrecision(judged / base < 0.1 ? 2 : 3) : '',
    target && `≤ ${limit}`,
    target && (judged <= times * base + plus ? 'met' : '**missed**'),
  ];
  return `| ${cells.map((cell) => cell ?? '').join(' | ')} |`;
}
