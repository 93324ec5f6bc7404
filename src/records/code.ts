/**
 * JavaScript written for one type. Code that walks any type finds each field by name, which takes V8 ten times as long as
 * reading a field that the code spells out.
 */
import type { Column, Place } from './schema.ts';

/** A user's name as a property access. It stays text. */
export const member = (key: string): string => `[${JSON.stringify(key)}]`;

export class Code {
  private readonly values = new Map<unknown, string>();
  private count = 0;

  /** The name by which the code reaches a value. */
  use(value: unknown): string {
    if (!this.values.has(value)) this.values.set(value, this.fresh());
    return this.values.get(value)!;
  }

  fresh(): string {
    return `$${this.count++}`;
  }

  evaluate<Result>(expression: string): Result {
    return new Function(...this.values.values(), `'use strict'; return ${expression}`)(...this.values.keys());
  }
}

/** Code for a column's index in its region, given code for each index of its place. */
export const indexIn = ({ strides, offset }: Column, indices: readonly string[]): string =>
  [offset, ...strides.map((stride, n) => `${stride} * ${indices[n]}`)].join(' + ');

/** Code that runs `visit` on each field or item of a holder. */
export function eachPart(
  code: Code,
  { type, children }: Place,
  holder: string,
  indices: readonly string[],
  visit: (code: Code, part: Place, target: string, indices: readonly string[]) => string,
): string {
  if (type.kind !== 'array')
    return [...children]
      .map(([name, child]) => visit(code, child, holder + member(name), indices))
      .join('\n');
  const n = code.fresh();
  const item = visit(code, children.get('')!, `${holder}[${n}]`, [...indices, n]);
  return `for (let ${n} = 0; ${n} < ${type.length}; ${n}++) { ${item} }`;
}

/** Writes and evaluates an expression once for each key. */
export function generated<Key extends object, Result>(
  write: (key: Key, code: Code) => string,
): (key: Key) => Result {
  const made = new WeakMap<Key, Result>();
  return (key) => {
    if (!made.has(key)) {
      const code = new Code();
      made.set(key, code.evaluate(write(key, code)));
    }
    return made.get(key)!;
  };
}
