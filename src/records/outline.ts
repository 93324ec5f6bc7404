/**
 * What a kernel uses of a list of ordinary objects, which have no declared type. An outline names only the fields that the
 * kernel reaches, so the objects may hold anything else. Each scalar has a column: an array with a row for each of the
 * values at its place, in the order of the list. Apart from `class`, an outline is JSON.
 */
import type { Element } from '../ir/types.ts';

interface Part {
  /** True if the kernel assigns this field or item. */
  assigned?: boolean;
}

/** A string's column has its position among the options. A vector or a matrix has a column for each component. */
export type Leaf = Part & { readonly column: number } & (
    | { readonly kind: 'number' | 'bigint' | 'boolean' }
    | { readonly kind: 'string'; readonly options: readonly string[] }
    | { readonly kind: 'value'; readonly name: string }
  );

interface Replaceable extends Part {
  /** A column that the kernel sets to 1 where it has stored a new one. */
  fresh?: number;
}

export interface ObjectOutline extends Replaceable {
  readonly kind: 'object';
  readonly fields: [name: string, outline: Outline][];
  /** Set once the kernel depends on it: a prototype, or what a module calls one. */
  class?: unknown;
  /** Names that the kernel found on the class, or nowhere. No object may have its own. */
  readonly lacks: [name: string, isAccessor: boolean][];
  /** Set if the kernel lists them. */
  keys?: readonly string[];
  /** The keys of the new objects that it stores. */
  made?: readonly string[];
  /** Set if it compares the objects: a column that is equal only for one object. */
  identity?: number;
}

export interface ListOutline extends Replaceable {
  readonly kind: 'list';
  readonly item: Outline;
  /** Set for typed arrays. */
  readonly element?: Element | undefined;
  /** Set if all have this length. */
  readonly length?: number | undefined;
  /** If not: the column of their first rows, which that of their lengths follows. */
  readonly column?: number | undefined;
}

export type Holder = ObjectOutline | ListOutline;
export type Outline = Leaf | Holder;

export interface Outlined {
  readonly root: ListOutline;
  readonly columns: readonly Element[];
}

export const isHolder = (outline: Outline): outline is Holder =>
  outline.kind === 'object' || outline.kind === 'list';

export const holdsNumbers = (holder: Holder): boolean =>
  holder.kind === 'list' && (holder.item.kind === 'number' || holder.item.kind === 'bigint');

/** The item of a list has the name `''`. */
export const partsOf = (holder: Holder): readonly (readonly [string, Outline])[] =>
  holder.kind === 'list' ? [['', holder.item]] : holder.fields;

/** Each comes before those that it holds. */
export const holdersIn = (outline: Outline): Holder[] =>
  isHolder(outline) ? [outline, ...partsOf(outline).flatMap(([, part]) => holdersIn(part))] : [];
