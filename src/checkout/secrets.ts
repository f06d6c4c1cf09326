// Keys are masked in what the model is told. Each mask names its key, so that an edit of the file which holds
// the key can use the mask in its place.
import { createHmac, randomBytes } from 'node:crypto';

const anyMask = /\[secret:[0-9a-f]{8}\]/g;
const explanation =
  '[Each [secret:…] is a masked key. In an edit of the file that has it, it stands for that key.]';

/** Every key has a long word in it, or is in an address or a diff. Most texts have none of these. */
const mayHoldKey = /[\w+/=-]{20}|:\/\/[^\s/:]+:[^\s/]+@|^diff --git /m;

/** So that a mask can't be used to try out guesses of a short password. */
const salt = randomBytes(16);
const keyByMask = new Map<string, string>();
const rememberedKeys = 10_000;

/** For a bounded text: a result, not a whole file. */
export async function maskSecrets(text: string): Promise<string> {
  if (!mayHoldKey.test(text)) return text;
  const { findKeys } = await import('./secret-rules.ts');
  let masked = '';
  let copied = 0;
  for (const { start, end } of (await findKeys(text)).toSorted(
    (a, b) => a.start - b.start || b.end - a.end,
  )) {
    const key = text.slice(Math.max(start, copied), end);
    if (end <= copied || key.search(anyMask) >= 0) continue;
    masked += text.slice(copied, start) + maskOf(key);
    copied = end;
  }
  return copied ? `${masked}${text.slice(copied)}\n${explanation}` : text;
}

/** Puts back the keys that `fileText` holds. Throws for any other mask, which must not reach a file. */
export function unmask(text: string, fileText = ''): string {
  return text.replace(anyMask, (mask) => {
    const key = keyByMask.get(mask);
    if (key !== undefined && fileText.includes(key)) return key;
    if (fileText.includes(mask)) return mask;
    throw new Error(
      `${mask} hides a key, and works only in an edit of the file that has it, so nothing was done. ` +
        'If this is that file, read it again. Otherwise refer to the key without writing it out, or ask the user.',
    );
  });
}

function maskOf(key: string): string {
  const mask = `[secret:${createHmac('sha256', salt).update(key).digest('hex').slice(0, 8)}]`;
  if (keyByMask.size >= rememberedKeys) keyByMask.clear();
  keyByMask.set(mask, key);
  return mask;
}
