import { splitInvisible } from './invisible.ts';

/** Text that the user must be able to trust: nothing in it is hidden or reordered. */
export function Exact({ text }: { text: string }) {
  return (
    <>
      {splitInvisible(text).map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <mark key={index} class="invisible">
            {part}
          </mark>
        ),
      )}
    </>
  );
}
