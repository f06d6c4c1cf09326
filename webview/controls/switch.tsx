interface SwitchProps {
  label: string;
  checked: boolean;
  disabled?: boolean;
  'aria-describedby'?: string;
  'data-testid'?: string;
  onChange: (checked: boolean) => unknown;
}

/** Shows `checked` and nothing else, so a change that fails leaves it as it was. */
export function Switch({ label, checked, disabled = false, onChange, ...rest }: SwitchProps) {
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-checked={checked}
      // Not `disabled`, which would drop the keyboard's focus.
      aria-disabled={disabled}
      onClick={() => disabled || onChange(!checked)}
      {...rest}
    >
      <span class="switch-track" />
      {label}
    </button>
  );
}
