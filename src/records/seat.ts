/** An array of records, as far as the compiler and a launcher look. */
import { Census, hasPrototype } from './encode.ts';
import type { Layout, Range } from './layout.ts';
import { Schema } from './schema.ts';
import { type HandleType, handleTypeOf, structOf, type StructType } from './types.ts';

/** Where an array is in its block, for the time being. */
export interface Seat {
  /** The same object for the arrays of one block, and for no others. */
  readonly layout: Layout;
  readonly range: Range;
  /** On a device, the memory of each region. */
  readonly parts?: readonly { readonly isShared: boolean }[];
}

/** A device array or list of records. */
export abstract class Seated {
  abstract get seat(): Seat;
}

/** A list of so many handles is used in place, with code for each. A longer one is copied into a table. */
const FEW_HANDLES = 4;

/** The struct of which every element of a plain array is an instance, or the type of the handles that they all are. */
export function structIn(value: unknown): StructType | HandleType | undefined {
  if (!Array.isArray(value) || typeof value[0] !== 'object' || value[0] === null) return undefined;
  const prototype = Object.getPrototypeOf(value[0]);
  const type = structOf(prototype) ?? (value.length > FEW_HANDLES ? handleTypeOf(value[0]) : undefined);
  return type && value.findIndex((item) => !hasPrototype(item, prototype)) < 0 ? type : undefined;
}

/** The plain arrays of instances that one launch reaches are one graph. Each field is copied to an array of its own. */
export function censusOf(lists: readonly (readonly unknown[])[]): Census {
  const types = lists.map((list) => structIn(list)!);
  const schema = Schema.of('soa', types);
  return new Census(
    schema,
    lists.map((items, n) => ({ table: schema.tableOf(types[n]), items })),
  );
}
