// Text from a repository has to stay text in each of VS Code's widgets.

/** Spells out what is invisible, and keeps `[a](command:b)` from becoming a link. */
export function inert(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${(c.codePointAt(0) ?? 0).toString(16)}}`).replaceAll("](", "] (");
}

/** Is inert for a widget that also draws `$(name)` as an icon, and in which backticks are only noise. */
export function label(text: string): string {
  return inert(text).replaceAll("$(", "$\u200b(").replace(/`([^`]*)`/g, "‘$1’");
}

export function count(n: number, one: string, several = one + "s"): string {
  return `${String(n)} ${n === 1 ? one : several}`;
}
