/**
 * JavaScript written for one type. Code that walks any type finds each field by name, which takes V8 ten times as long as
 * reading a field that the code spells out.
 */
import type { Column, Place } from './schema.ts';

/** A user's name as a property access. It stays text. */
export const member = (key: string): string => `[${JSON.stringify(key)}]`;

/** Some regions of a schema. */
export type Regions = ReadonlySet<number>;

const columnsIn = ({ columns, children }: Place): Column[] => [
  ...columns,
  ...[...children.values()].flatMap(columnsIn),
];

export class Code {
  /** If set, `eachPart` passes over the fields that have no column in these. */
  only: Regions | undefined;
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
      .filter(([, child]) => columnsIn(child).some(({ region }) => code.only?.has(region) ?? true))
      .map(([name, child]) => visit(code, child, holder + member(name), indices))
      .join('\n');
  const n = code.fresh();
  const item = visit(code, children.get('')!, `${holder}[${n}]`, [...indices, n]);
  return `for (let ${n} = 0; ${n} < ${type.length}; ${n}++) { ${item} }`;
}

/** Code that names each array of a list that a place has a column in, so that a loop need not look it up. */
export const namingViews = (place: Place, list: string): string =>
  [...new Set(columnsIn(place).map(({ region }) => region))]
    .map((region) => `const ${list}${region} = ${list}[${region}];`)
    .join(' ');

const EVERY_REGION = {};

/** Writes and evaluates an expression once for each key, and for each set of regions that it is limited to. */
export function generated<Key extends object, Result>(
  write: (key: Key, code: Code) => string,
): (key: Key, only?: Regions) => Result {
  const byRegions = new WeakMap<object, WeakMap<Key, Result>>();
  return (key, only) => {
    let made = byRegions.get(only ?? EVERY_REGION);
    if (!made) byRegions.set(only ?? EVERY_REGION, (made = new WeakMap()));
    if (!made.has(key)) {
      const code = new Code();
      code.only = only;
      made.set(key, code.evaluate(write(key, code)));
    }
    return made.get(key)!;
  };
}
