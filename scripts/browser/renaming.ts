/** Gives properties short names, which a user's minifier may not do. */
import { minifySync } from 'rolldown/utils';

/** By how common they are in minified code. */
const LETTERS = 'etnrioaslcudfpmhgvybxSCwTEDOkAjMNPFILRzBVHUWGKqJYXZQ';

const nameAt = (n: number): string =>
  LETTERS[n % LETTERS.length] + (n < LETTERS.length ? '' : nameAt(Math.floor(n / LETTERS.length) - 1));

export interface Properties {
  /** A name for each place that has one. */
  readonly uses: readonly string[];
  mayRename(name: string): boolean;
  /** True if no object that has one of the two is ever asked for the other. */
  areApart?(one: string, other: string): boolean;
}

/** The commonest get the shortest, and none gets a name that stays. */
export function shortNames({ uses, mayRename, areApart }: Properties): Map<string, string> {
  const counts = new Map<string, number>();
  for (const name of uses) counts.set(name, (counts.get(name) ?? 0) + 1);
  const chosen = [...counts.keys()].filter((name) => name.length > 2 && mayRename(name));
  const holders = new Map<string, string[]>();
  const names = new Map<string, string>();
  for (const name of chosen.toSorted((a, b) => counts.get(b)! - counts.get(a)!)) {
    const isFree = (short: string): boolean =>
      !counts.has(short) && (holders.get(short) ?? []).every((other) => areApart?.(name, other));
    let next = 0;
    while (!isFree(nameAt(next))) next++;
    names.set(name, nameAt(next));
    holders.set(nameAt(next), [...(holders.get(nameAt(next)) ?? []), name]);
  }
  return names;
}

/** A module with its properties renamed, and nothing else changed but its layout. */
export function renamed(code: string, names: ReadonlyMap<string, string>): string {
  const present = [...new Set(code.match(/\w+/g))].filter((word) => names.has(word));
  if (present.length === 0) return code;
  const cache = Object.fromEntries(present.map((name) => [name, names.get(name)!]));
  const result = minifySync('part.mjs', code, {
    compress: false,
    mangle: false,
    codegen: { removeWhitespace: false, comments: { annotation: true } },
    mangleProps: { include: new RegExp(`^(${present.join('|')})$`), cache },
  });
  if (result.errors.length > 0) throw new Error(result.errors[0].message);
  return result.code;
}
