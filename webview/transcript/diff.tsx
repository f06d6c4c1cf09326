import { t } from '@vscode/l10n';
import { useMemo, useState } from 'preact/hooks';
import { Button } from '../controls/toolkit.tsx';
import { formatNumber } from '../host/locale.ts';
import { ExactText } from './controls.tsx';

const linesAtATime = 400;
const classes: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };

function hunkTitle(line: string): string | undefined {
  const start = /^@@ -[\d,]+ \+(\d+)/.exec(line)?.[1];
  return start && t('Line {0}', formatNumber(Math.max(1, Number(start))));
}

/** Unified diff hunks. Lines wrap, so that nothing is out of sight to the side. */
export function Diff({ diff }: { diff: string }) {
  const lines = useMemo(() => diff.replace(/\r?\n$/, '').split(/\r?\n/), [diff]);
  const [shown, setShown] = useState(linesAtATime);
  return (
    <div class="diff">
      {lines.slice(0, shown).map((line, index) => (
        <div key={index} class={classes[line.charAt(0)]}>
          <ExactText text={hunkTitle(line) ?? line} />
        </div>
      ))}
      {lines.length > shown && (
        <Button appearance="link" onClick={() => setShown(shown * 2)}>
          {t('Show more lines ({0} left)', formatNumber(lines.length - shown))}
        </Button>
      )}
    </div>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  const [plus, minus] = [formatNumber(added), formatNumber(removed)];
  return (
    <span class="line-counts" role="img" aria-label={t('Lines added: {0}, removed: {1}', plus, minus)}>
      <span class="added">+{plus}</span> <span class="removed">−{minus}</span>
    </span>
  );
}
