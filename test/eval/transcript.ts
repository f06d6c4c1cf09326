/** What happened in a task, in the same terms for both agents. */
export type Entry =
  | { type: 'user' | 'notice' | 'error'; text: string }
  /** `cut` marks a reply that reached the output limit. */
  | { type: 'reply'; text: string; calls: { name: string; args: unknown }[]; cut: boolean }
  | { type: 'result'; text: string; isError: boolean }
  /** `input` includes the tokens that came from a cache. */
  | { type: 'usage'; input: number; output: number };

/** The forms in which models write a call that their server then fails to parse. */
const callAsText = /<tool_call>|<function=|\{\s*"name"\s*:\s*"[^"]+"\s*,\s*"(arguments|parameters)"\s*:/;
/** How each agent ends a command's result. */
const exitCode = /(?:Exit code|Command exited with code) (\d+)\.?$/;
/** The shell's codes for a program that it could not find or start. */
const couldNotRun = ['126', '127'];

function isFailure(text: string): boolean {
  const code = exitCode.exec(text)?.[1];
  return code === undefined || couldNotRun.includes(code);
}

export function count(entries: Entry[]) {
  const counts = { input: 0, output: 0, calls: 0, asText: 0, failed: 0, cut: 0 };
  let inCutReply = false;
  for (const entry of entries) {
    if (entry.type === 'usage') {
      counts.input += entry.input;
      counts.output += entry.output;
    } else if (entry.type === 'reply') {
      // One agent drops an unfinished call and the other fails it, so a cut reply counts only as that.
      inCutReply = entry.cut;
      if (entry.cut) counts.cut++;
      else if (entry.calls.length > 0) counts.calls += entry.calls.length;
      else if (callAsText.test(entry.text)) counts.asText++;
    } else if (entry.type === 'result' && entry.isError && !inCutReply && isFailure(entry.text)) {
      counts.failed++;
    }
  }
  return counts;
}

export function render(entries: Entry[]): string {
  const sections = entries.flatMap((entry) => {
    if (entry.type === 'usage') return [];
    if (entry.type === 'result') return `--- result${entry.isError ? ' (error)' : ''}\n${entry.text}`;
    if (entry.type !== 'reply') return `--- ${entry.type}\n${entry.text}`;
    const calls = entry.calls.map(({ name, args }) => `[${name}] ${JSON.stringify(args)}`);
    return [`--- reply${entry.cut ? ' (cut)' : ''}`, entry.text, ...calls].filter(Boolean).join('\n');
  });
  return `${sections.join('\n\n')}\n`;
}
