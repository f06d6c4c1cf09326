interface ChoicesProps {
  /** The group's accessible name. */
  label: string;
  options: { value: string; label: string }[];
  selected: string[];
  /** Checkboxes instead of radio buttons. */
  multiple?: boolean;
  disabled?: boolean;
  onChange: (selected: string[]) => unknown;
}

export function Choices({ label, options, selected, multiple, disabled, onChange }: ChoicesProps) {
  const propsOf = (value: string) => ({
    checked: selected.includes(value),
    disabled,
    onChange(event: Event) {
      const { checked } = event.currentTarget as HTMLInputElement;
      // The toolkit also fires this when code sets the value.
      if (checked === selected.includes(value)) return;
      if (checked) onChange(multiple ? [...selected, value] : [value]);
      else if (multiple) onChange(selected.filter((other) => other !== value));
    },
  });

  return multiple ? (
    <div role="group" class="choices" aria-label={label}>
      {options.map((option) => (
        <vscode-checkbox key={option.value} {...propsOf(option.value)}>
          {option.label}
        </vscode-checkbox>
      ))}
    </div>
  ) : (
    <vscode-radio-group orientation="vertical" aria-label={label} value={selected[0] ?? ''}>
      {options.map((option) => (
        <vscode-radio key={option.value} value={option.value} {...propsOf(option.value)}>
          {option.label}
        </vscode-radio>
      ))}
    </vscode-radio-group>
  );
}
