/**
 * What a compiled variant expects of a launch: every host value that the kernel reached, how to reach it again,
 * and what must still be true of it.
 */
import type { Admits } from '../records/columns.ts';
import type { Outlined } from '../records/outline.ts';
import type { Schema } from '../records/schema.ts';
import type { DataType } from '../records/types.ts';
import type { Callable } from '../reflect/locate.ts';
import type { Element } from './types.ts';
import type { ItemType } from './views.ts';

export type Route =
  | { readonly kind: 'argument'; readonly position: number }
  | { readonly kind: 'fixed'; readonly value: unknown }
  | { readonly kind: 'member' | 'private'; readonly of: Path; readonly name: string }
  | { readonly kind: 'accessor'; readonly of: Path; readonly name: string; readonly part: 'get' | 'set' }
  /** What a function makes of a value. Undefined means that it changed what earlier paths gave, so all are read again. */
  | { readonly kind: 'derived'; readonly of: Path; readonly derive: (value: unknown) => unknown }
  | { readonly kind: 'capture'; readonly of: Path; readonly spelling: string };

export type Expectation =
  | { readonly kind: 'is'; readonly value: unknown }
  | { readonly kind: 'typeof'; readonly type: 'number' | 'boolean' | 'bigint' | 'object' }
  /** This function, or another with the same text. */
  | { readonly kind: 'code'; readonly fn: Callable }
  /** `keys` is set once the kernel has listed them. */
  | { readonly kind: 'object'; readonly prototype: object | null; keys?: readonly string[] }
  | { readonly kind: 'list'; readonly length: number }
  | { readonly kind: 'typed'; readonly element: Element }
  /** A device array with this many extents. */
  | { readonly kind: 'resident'; readonly item: ItemType; readonly rank: number }
  /** A device array or list of records. Paths with one `block` lead to arrays of one graph, and no others do. */
  | {
      readonly kind: 'records';
      readonly schema: Schema;
      readonly table: number;
      readonly rank: number;
      readonly grows: boolean;
      readonly block: number;
    }
  /**
   * A field of a layout tree with this `Tree.key`, by its number there. `block` is as for records. `type` is set if its
   * elements have a class.
   */
  | {
      readonly kind: 'field';
      readonly key: string;
      readonly number: number;
      readonly block: number;
      readonly type?: DataType;
      readonly hasPools?: true;
    }
  /** A plain array of a struct's instances. All those of a launch are copied in and out together, in this `order`. */
  | { readonly kind: 'instances'; readonly schema: Schema; readonly table: number; readonly order: number }
  /** A plain array of ordinary objects, whose fields are copied in and out. `admits` is for a module's names of classes. */
  | { readonly kind: 'objects'; readonly outlined: Outlined; readonly admits?: Admits }
  /** A `number[]`, which is copied in and out. A `sparse` one has elements that were never set. */
  | { readonly kind: 'numbers'; readonly sparse: boolean }
  /** A list of `number[]` or of typed arrays of one element, which are copied into one array. */
  /** `even` says whether the rows all have one length, if the variant depends on that. */
  | { readonly kind: 'rows'; readonly element: Element | 'plain'; readonly even?: boolean };

export interface Path {
  /** Its position in `Signature.paths`, which is after every path that it is reached from. */
  readonly id: number;
  /** The same in every variant of the kernel. */
  readonly key: string;
  /** How the user would write it. */
  readonly name: string;
  readonly route: Route;
  expectation: Expectation;
}

/** False for an argument, and for whatever is reached through its fields. */
export function isCaptured({ route }: Path): boolean {
  return route.kind === 'member' || route.kind === 'private' || route.kind === 'derived'
    ? isCaptured(route.of)
    : route.kind !== 'argument';
}

export const isResident = ({ expectation }: Path): boolean =>
  expectation.kind === 'resident' || expectation.kind === 'records' || expectation.kind === 'field';

export interface Binding {
  readonly path: Path;
  /**
   * Rows are bound as two arrays: their elements end to end, and where each row starts. Records are bound as their
   * `extents`, which only the host reads, and a region of their schema, or a column of their outline, by its number.
   */
  readonly part: 'elements' | 'starts' | 'extents' | number;
}

export interface Signature {
  readonly paths: Path[];
  /** By `Memory.binding`. Two of them must not share memory if either is written. */
  readonly bindings: Binding[];
  /** Pairs of paths that are one object, or one view of memory, or are not. */
  readonly relations: { readonly left: Path; readonly right: Path; readonly same: boolean }[];
}
