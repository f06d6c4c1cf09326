/** The parts of the library's request bodies that Tiller amends before they are sent. */
export interface Payload {
  messages?: unknown[];
  max_tokens?: number;
  max_completion_tokens?: number;
  max_output_tokens?: number;
  reasoning?: { summary?: string };
  config?: { maxOutputTokens?: number };
  contents?: { parts?: { functionCall?: unknown; thoughtSignature?: string }[] }[];
}

/** The library always names a limit. Where Tiller knows none, the server's own is better than a guess. */
export function dropOutputLimit(payload: Payload): void {
  delete payload.max_tokens;
  delete payload.max_completion_tokens;
  delete payload.max_output_tokens;
  delete payload.config?.maxOutputTokens;
}

/** Gemini wants the first call of each reply signed, and takes this word for one that it did not write. */
export function addPlaceholderSignatures(payload: Payload): void {
  for (const { parts } of payload.contents ?? []) {
    const call = parts?.find((part) => part.functionCall);
    if (call) call.thoughtSignature ??= 'skip_thought_signature_validator';
  }
}
