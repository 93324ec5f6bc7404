/**
 * JavaScript written for one type. Code that walks any type finds each field by name, which takes V8 ten times as long as
 * reading a field that the code spells out.
 */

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
