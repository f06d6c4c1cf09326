/** For notifications, input boxes and quick picks, which would otherwise draw `[…](command:…)` as a link and `$(…)` as an icon. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, '$1\u200b(');
}
