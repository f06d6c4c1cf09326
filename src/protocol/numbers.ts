let locale = 'en';

/** Set with the language of the host's messages, so that the numbers in them match. */
export function setNumberLocale(tag: string): void {
  locale = tag;
}

export function formatNumber(value: number, options?: Intl.NumberFormatOptions): string {
  return value.toLocaleString(locale, options);
}
