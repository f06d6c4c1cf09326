import { t } from '@vscode/l10n';
import { useLayoutEffect } from 'preact/hooks';
import type { Reference } from '../../src/protocol/operations.ts';
import { Icon } from '../controls/icon.tsx';
import { acceptSuggestion, selectedIndex, suggestions } from './completion.ts';

export const referenceIcons: Record<Reference['kind'], string> = {
  file: 'file',
  folder: 'folder',
  symbol: 'symbol-method',
  selection: 'selection',
  problems: 'warning',
  text: 'selection',
};

export const suggestionId = (index: number) => `suggestion-${index}`;

export function Suggestions() {
  const selected = selectedIndex.value;
  useLayoutEffect(() => {
    document.getElementById(suggestionId(selected))?.scrollIntoView({ block: 'nearest' });
  }, [selected]);
  if (suggestions.value.length === 0) return null;
  return (
    <div
      id="suggestions"
      role="listbox"
      aria-label={t('Suggestions')}
      tabIndex={0}
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.value.map((suggestion, index) => (
        <div
          key={index}
          id={suggestionId(index)}
          role="option"
          aria-selected={index === selected}
          title={suggestion.detail}
          onClick={() => acceptSuggestion(suggestion)}
        >
          {suggestion.choice && <Icon name={referenceIcons[suggestion.choice.reference.kind]} />}
          <span class="ellipsis">{suggestion.choice?.label ?? suggestion.text}</span>
          <small class={suggestion.choice && 'ellipsis'}>{suggestion.detail}</small>
        </div>
      ))}
    </div>
  );
}
