// The protocol leaves the shape of `_meta`, `rawInput`, `rawOutput` and an error's data to each agent.

export function field(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>)[name] : undefined;
}

/** The first of these fields that holds text. */
export function textField(value: unknown, ...names: string[]): string | undefined {
  return names.map((name) => field(value, name)).find((found) => typeof found === 'string');
}
